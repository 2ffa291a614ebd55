"""The configuration file, reloading it, and what the daemon tells systemd and latecomers."""

import signal
import subprocess
from pathlib import Path

import pytest

from harness import BIN, PROJECT, Client, track

CONFIG = Path("meltwind.conf")
MODEL = PROJECT / "models" / "surrogate" / "default.safetensors"


def check(text, path=CONFIG):
    path.write_text(text)
    command = [BIN / "meltwind", "--check", "--config", path, "--state-dir", "state"]
    return subprocess.run(command, capture_output=True, text=True)


def reload(daemon, text):
    CONFIG.write_text(text)
    daemon.process.send_signal(signal.SIGHUP)
    daemon.await_notice("RELOADING=1")
    daemon.await_notice("READY=1")


def targets(daemon, machine):
    return daemon.status(machine)["machines"][machine]["targets"]


def test_check_finds_files_beside_the_configuration_and_writes_nothing():
    Path("etc").mkdir()
    Path("etc/plate.ini").write_text("[substrate]\npreheat_c = 200\n")
    checked = check("[machine m1]\njob = plate.ini\ndepth_mm_target = 1.2\n", "etc" / CONFIG)
    assert checked.returncode == 0, checked.stderr
    assert not Path("state").exists()


@pytest.mark.parametrize(
    "text, line, said",
    [
        ("[daemon]\nmost_machines = 9\nretension_days = 3\n", 3, "retension_days"),
        ("[machine m1]\n\n\ndepht_mm_target = 1\n", 4, "depht_mm_target"),
        ("[daemon]\nmost_machines = many\n", 2, "many"),
        ("[daemon]\nmost_machines = 5000\n", 2, "4096"),
        ("[daemon]\nmost_machines\n", 2, "expected"),
        ("\n[deamon]\n", 2, "expected [daemon]"),
        ("[daemon]\nretention_days = 0\n", 2, "out of range"),
        ("[daemon]\ntelemetry = tcp://127.0.0.1\n", 2, "is not an endpoint"),
        ("[daemon]\npublish = tcp://127.0.0.1:77o1\n", 2, "is not an endpoint"),
        ("[daemon]\nconnect = ipc://cell, 127.0.0.1:7701\n", 2, "is not an endpoint"),
        ("[daemon]\nhttp = 127.0.0.1\n", 2, "loopback address"),
        ("\n[machine]\nmodel = missing.safetensors\n", 2, "missing.safetensors"),
        ("\n\n[machine m1]\npower_w = 3000 4000\n", 3, "outside the model's range"),
        ("[machine m/1]\n", 1, "not a machine's name"),
        ("[machine m1]\n[machine m2]\n[machine m1]\n", 3, "m1"),
        ("[machine m1]\nwidth_mm_gain = 1\n", 1, "all four"),
        ("[key cell]\nmay_read = yes\n", 1, "no public_key"),
    ],
)
def test_an_error_names_its_file_and_line(text, line, said):
    checked = check(text)
    assert checked.returncode == 2
    assert f"meltwind.conf:{line}:" in checked.stderr and said in checked.stderr


def test_check_reads_the_models():
    Path("cut.safetensors").write_bytes(MODEL.read_bytes()[:-1])
    checked = check("[machine m1]\nmodel = cut.safetensors\n")
    assert checked.returncode == 2 and "cut.safetensors" in checked.stderr


def test_a_section_inherits_the_defaults_wherever_they_stand(unstarted):
    CONFIG.write_text("[machine m1]\nwidth_mm_target = 3\n[machine]\ndepth_mm_target = 1.2\n")
    daemon = unstarted.start("--config", CONFIG)
    with Client(daemon) as client:
        client.ask("m1", track(0))
        client.ask("m2", track(0))
    assert targets(daemon, "m1") == {"width_mm": 3, "depth_mm": 1.2}
    assert targets(daemon, "m2") == {"depth_mm": 1.2}


def test_a_reload_changes_the_settings_at_once_and_the_job_with_the_next_build(unstarted):
    CONFIG.write_text("")
    daemon = unstarted.start("--config", CONFIG)
    with Client(daemon) as client:
        expected = [client.ask("undisturbed", track(tick))["peak_temp_c"] for tick in range(40)]
        answers = [client.ask("m1", track(tick))["peak_temp_c"] for tick in range(20)]
        Path("warm.ini").write_text("[substrate]\npreheat_c = 200\n")
        reload(daemon, "[machine m1]\ndepth_mm_target = 1.2\njob = warm.ini\n")
        assert targets(daemon, "m1") == {"depth_mm": 1.2}, daemon.log()
        answers += [client.ask("m1", track(tick))["peak_temp_c"] for tick in range(20, 40)]
        assert answers == expected
        assert client.ask("m1", track(0, 0, build="next"))["peak_temp_c"] > 190


@pytest.mark.parametrize(
    "fault, said",
    [
        ("depht_mm_target = 1", "meltwind.conf:3:"),
        ("model = missing.safetensors", "missing.safetensors"),
        ("[daemon]\nhttp_hosts = twin.invalid", "http_hosts can only change with a restart"),
    ],
)
def test_a_bad_reload_leaves_the_old_configuration_running(unstarted, fault, said):
    CONFIG.write_text("[machine m1]\ndepth_mm_target = 1.2\n")
    daemon = unstarted.start("--config", CONFIG)
    with Client(daemon) as client:
        client.ask("m1", track(0))
        reload(daemon, f"[machine m1]\ndepth_mm_target = 1.5\n{fault}\n")
        assert said in daemon.log().partition("kept the configuration as it was")[2]
        assert targets(daemon, "m1") == {"depth_mm": 1.2}
        assert client.ask("m1", track(1))["seq"] == 1


def test_systemd_hears_of_status_and_watchdog_and_journald_of_priorities(unstarted):
    daemon = unstarted.start(env={"WATCHDOG_USEC": "400000", "JOURNAL_STREAM": "1:1"})
    daemon.await_notice("WATCHDOG=1\nSTATUS=0 machines")
    with Client(daemon) as client:
        client.sender.send(b"nonsense")
        daemon.await_notice("1 messages dropped")
    daemon.stop()
    assert "<6>ready:" in daemon.log() and "<4>dropped a message" in daemon.log()


def test_a_second_daemon_cannot_share_the_state_folder_or_cut_off_the_first(unstarted):
    unstarted.control = "ipc://control"
    daemon = unstarted.start()
    command = [BIN / "meltwind", "--state-dir", daemon.state, "--http", "off"]
    command += [f"--{name}=ipc://{name}" for name in ("telemetry", "publish", "control")]
    second = subprocess.run(command, capture_output=True, text=True, timeout=30)
    assert second.returncode == 2 and "another meltwind" in second.stderr
    assert daemon.status()["recording"]


def test_forget_gives_a_machine_back_to_the_file_for_good(unstarted):
    CONFIG.write_text("[machine]\ndepth_mm_target = 1.2\n")
    daemon = unstarted.start("--config", CONFIG)
    for machine in ("m1", "mistyped"):
        daemon.arm(machine, "depth_mm=none", "width_mm=3")
    daemon.ctl("forget", "mistyped")
    assert targets(daemon, "m1") == {"width_mm": 3}
    assert targets(daemon, "mistyped") == {"depth_mm": 1.2}
    daemon.stop()
    assert daemon.start("--config", CONFIG).status()["machines"].keys() == {"m1"}


def test_a_latecomer_can_ask_for_the_state_and_the_standing_alerts(daemon, client):
    latest = [client.ask("m1", track(tick, build="part")) for tick in range(20)][-1]
    alert = client.receive("alert", "m1", name="telemetry_stale")
    status = daemon.status("m1")["machines"]["m1"]
    assert status["prediction"] == latest
    assert alert in status["alerts"]
    assert "telemetry_stale" in daemon.ctl("status").stdout
    assert "no machine" in daemon.ctl("status", "m2", status=2).stderr
