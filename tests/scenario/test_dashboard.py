"""The dashboard and the reports, in a real browser, and the daemon's other pages."""

import http.client
import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from selenium import webdriver
from selenium.webdriver.chrome.service import Service

from harness import BIN, DATA, EXAMPLES, IS_SANITIZED, eventually, meltwin, rows, track

MARKUP = "<script>window.ran=1</script><img src=x>"


@pytest.fixture(scope="module")
def chromium():
    options = webdriver.ChromeOptions()
    for flag in (
        "headless no-sandbox disable-gpu disable-dev-shm-usage disable-quic no-first-run "
        "disable-background-networking disable-component-update disable-sync window-size=1280,900"
    ).split():
        options.add_argument("--" + flag)
    driver = webdriver.Chrome(options=options, service=Service(shutil.which("chromedriver")))
    yield driver
    driver.quit()


class Browser:
    """The page is rebuilt several times a second, so each look at it is one script."""

    def __init__(self, driver):
        self.open, self.run, self.driver = driver.get, driver.execute_script, driver

    def texts(self, selector):
        """Of the elements that can be seen."""
        return self.run(
            "return [...document.querySelectorAll(arguments[0])]"
            ".filter(e => e.getClientRects().length).map(e => e.innerText ?? '')",
            selector,
        )

    def text(self, selector):
        return "\n".join(self.texts(selector))

    def await_text(self, selector, text):
        eventually(lambda: text in self.text(selector))

    def fetched(self):
        return self.run("return performance.getEntriesByType('resource').map(e => e.name)")

    def has_run_markup(self):
        return self.run("return Boolean(window.ran || document.querySelector('img, body script'))")

    def errors(self):
        return [line for line in self.driver.get_log("browser") if line["level"] == "SEVERE"]


@pytest.fixture
def browser(chromium):
    chromium.get_log("browser")
    yield Browser(chromium)
    chromium.get("about:blank")


@pytest.fixture
def replay(daemon):
    """Starts replays of a wall in real time. It lasts a minute, which outlasts any test."""
    processes = []

    def start(*options):
        command = [BIN / "meltwin", "replay", EXAMPLES / "wall.gcode", *daemon.endpoints, *options]
        processes.append(subprocess.Popen(command))

    yield start
    for process in processes:
        process.kill()
        process.wait()


def get(daemon, path, method="GET", **headers):
    connection = http.client.HTTPConnection(daemon.http, timeout=30)
    try:
        connection.request(method, path, headers=headers)
        response = connection.getresponse()
        return response.status, response.read().decode()
    finally:
        connection.close()


def test_values_change_and_an_alert_appears_during_a_replay(daemon, replay, browser):
    browser.open(f"http://{daemon.http}/")
    browser.await_text("#nobody", "No machine")
    # Under a sanitizer, a setpoint could expire in real time before its search had ended.
    replay("--build", "wall 7", "--speed", "0.2" if IS_SANITIZED else "1")
    browser.await_text(".card", "wall 7")
    browser.run("document.querySelector('.card').click()")

    seen = set()
    eventually(lambda: seen.update(browser.texts("#tile-peak_temp_c .value")) or len(seen) > 2)
    assert all(re.fullmatch(r"\d+ °C", value) for value in seen)
    browser.await_text("#tile-depth_mm", "90 %")
    eventually(lambda: len(browser.texts("#charts figure")) == 5)
    has_ink = (
        "const c = document.getElementById(arguments[0]);"
        "return c.getContext('2d').getImageData(0, 0, c.width, c.height).data.some(Boolean)"
    )
    eventually(lambda: browser.run(has_ink, "pool") and browser.run(has_ink, "path"))
    assert "depth_mm" not in browser.text("#alerts")

    daemon.ctl("target", "m1", "depth_mm=0.3")
    browser.await_text("#alerts", "above its upper limit")
    browser.await_text("#tile-depth_mm", "target 0.30")
    eventually(lambda: re.search(r"advisory\s+\d+ W", browser.text("#tile-setpoint")))
    assert all(url.startswith(f"http://{daemon.http}/") for url in browser.fetched())
    assert browser.errors() == []


def test_a_killed_daemon_shows_as_lost_and_recovers(daemon, replay, browser):
    replay("--build", "before")
    browser.open(f"http://{daemon.http}/#m1")
    browser.await_text("#summary", "before")
    eventually(lambda: browser.text("#link") == "live" and not browser.text("#banner"))
    daemon.kill()
    browser.await_text("#banner", "The connection to the daemon is lost")
    assert browser.text("#link") == "connection lost" and browser.texts("body.old")

    daemon.start()
    replay("--build", "after", "--machine", "m2")
    eventually(lambda: browser.text("#link") == "live" and not browser.text("#banner"))
    browser.run("document.querySelector('h1 a').click()")
    seen = set()
    browser.await_text(".card[href='#m2']", "after")
    eventually(lambda: seen.add(browser.text(".card[href='#m2'] .value")) or len(seen) > 2)


def test_a_builds_name_stays_text_and_a_silent_machine_is_stale(daemon, client, browser):
    client.ask("m1", track(0, build=MARKUP))
    for page, selector in (("", ".card[href='#m1']"), ("#m1", "#summary")):
        browser.open(f"http://{daemon.http}/{page}")
        browser.await_text(selector, MARKUP)
        browser.await_text(selector, "STALE")
        assert not browser.has_run_markup()
    assert browser.errors() == []


def test_a_foreign_host_is_refused_unless_it_is_listed(unstarted):
    Path("meltwind.conf").write_text("[daemon]\nhttp_hosts = twin.example\n")
    daemon = unstarted.start("--config", "meltwind.conf")
    for path in ("/", "/events", "/metrics", "/healthz"):
        for host in ("other.example", "127.0.0.1.other.example", "localhost.other.example:80"):
            assert get(daemon, path, Host=host)[0] == 403
    for host in ("localhost:7780", "[::1]:7780", "twin.example", "twin.example:443"):
        assert get(daemon, "/", Host=host)[0] == 200


def test_the_pages_are_read_only_and_on_loopback(daemon):
    assert get(daemon, "/", "POST")[0] == 405
    assert get(daemon, "/missing")[0] == 404
    command = [BIN / "meltwind", "--check", "--http", "0.0.0.0:7780"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 2 and "reverse proxy" in done.stderr


def test_health_and_metrics(daemon, client):
    eventually(lambda: get(daemon, "/healthz") == (200, "ok\n"))

    def metrics():
        status, text = get(daemon, "/metrics")
        samples = [line.split() for line in text.splitlines() if not line.startswith("#")]
        assert status == 200 and all(f"# TYPE {n.split('{')[0]} " in text for n, _ in samples)
        return {name: float(value) for name, value in samples}

    # A stale machine has no gauges, so it goes on until they are seen.
    depths = []

    def shows_a_depth():
        depths.append(client.ask("m1", track(len(depths)))["depth_mm"])
        shown = metrics().get('meltwin_depth_mm{machine="m1"}')
        return shown and pytest.approx(shown) in depths

    eventually(shows_a_depth)
    eventually(lambda: metrics()["meltwin_samples_total"] == daemon.status()["samples"])
    assert metrics()['meltwin_armed{machine="m1"}'] == 0


def open_report(browser, *words):
    """Returns each layer's row, by its column's heading."""
    meltwin("report", *words, "-o", "report.html")
    browser.open(Path("report.html").resolve().as_uri())
    assert browser.fetched() == [] and not browser.has_run_markup()
    assert not browser.run("return document.querySelector('[src], [href], script')")
    heading, *layers = browser.run(
        "return [...document.querySelectorAll('table')[1].rows]"
        ".map(row => [...row.cells].map(cell => cell.innerText))"
    )
    assert len(browser.texts("td svg")) == len(layers)
    return [dict(zip(heading, layer, strict=True)) for layer in layers]


def test_the_report_of_a_recorded_build(daemon, browser):
    three_layers = (EXAMPLES / "wall.gcode").read_text().splitlines()[:14]
    Path("wall.gcode").write_text("\n".join(three_layers))
    daemon.ctl("set", "m1", "depth_mm_band=0.1:0.3")
    daemon.replay("wall.gcode", "--build", MARKUP)
    eventually(lambda: daemon.status()["machines"]["m1"]["finished"])
    daemon.stop()
    layers = open_report(browser, "last", "--state-dir", daemon.state)

    assert [float(layer["z_mm"]) for layer in layers] == [0.5, 1.0, 1.5]
    for layer in layers:
        assert float(layer["Lit, s"]) == pytest.approx(4, abs=0.1)
        assert float(layer["Out of band, s"]) == pytest.approx(3.7, abs=0.1)
    assert MARKUP in browser.text("h1") and MARKUP in browser.driver.title
    assert "above its upper limit of 0.30" in browser.text("body")
    assert json.loads(daemon.builds("--json").stdout)[0]["model"] in browser.text("table")


def test_the_report_of_a_run_has_the_runs_own_figures(browser):
    name = "<img src=x>.csv"
    shutil.copy(DATA / "calculix_600w_5mms.csv", name)
    (layer,) = open_report(browser, name)
    assert name in browser.text("h1")
    settled = [r for r in rows(Path(name).read_text()) if r["power_w"] > 0 and r["t_s"] >= 0.3]
    depths = [row["depth_mm"] for row in settled]
    shown = [float(number) for number in re.findall(r"[\d.]+", layer["depth_mm"])]
    assert shown == pytest.approx([sum(depths) / len(depths), min(depths), max(depths)], abs=0.02)
