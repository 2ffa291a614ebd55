"""The Debian packages and `cmake --install`, used outside the checkout."""

import gzip
import re
import subprocess

import pytest

import harness
from harness import BUILD, IS_SANITIZED, Client, meltwin, rows, track

pytestmark = pytest.mark.skipif(IS_SANITIZED, reason="packages are not made from sanitized builds")

PROGRAMS = ("meltwin", "meltwind", "meltwin-bridge")


def run(*words, **options):
    done = subprocess.run(words, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def packages(tmp_path_factory):
    folder = tmp_path_factory.mktemp("packages")
    run("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", folder, cwd=folder)
    return {path.name.split("_")[0]: path for path in folder.glob("*.deb")}


@pytest.fixture(scope="module")
def root(packages, tmp_path_factory):
    folder = tmp_path_factory.mktemp("root")
    for package in packages.values():
        run("dpkg-deb", "-x", package, folder)
    return folder


def commands(folder, *words):
    """The words of a program or command, and of every command under it, each with its help."""
    text = run(folder / words[0], *words[1:], "--help")
    yield words, text
    listing, has_commands, _ = text.partition("Each command has --help.")
    for word in re.findall(r"^  ([a-z]+) ", listing, re.M) if has_commands else []:
        yield from commands(folder, *words, word)


def test_only_the_command_line_needs_the_numerical_libraries(packages):
    assert set(packages) == set(PROGRAMS)
    for name, package in packages.items():
        needs = run("dpkg-deb", "-f", package, "Depends", "Recommends")
        assert "libzmq" in needs
        for library in ("mpi", "xgboost", "openblas"):
            assert (library in needs) == (name == "meltwin"), needs
        assert "meltwin" not in needs


def test_the_unpacked_programs_do_the_main_job(root, unstarted, monkeypatch):
    monkeypatch.setattr(harness, "BIN", root / "usr/bin")
    toolpath = root / "usr/share/doc/meltwin/examples/bare_plate.gcode"
    assert max(row["depth_mm"] for row in rows(meltwin("predict", toolpath).stdout)) > 0.5
    with Client(unstarted.start("--config", root / "etc/meltwin/meltwind.conf")) as client:
        predictions = [client.ask("m1", track(tick)) for tick in range(100)]
    assert predictions[-1]["depth_mm"] > 0.5


def test_the_configuration_is_a_conffile_and_all_its_examples_are_sound(packages, root, tmp_path):
    conffiles = run("dpkg-deb", "-I", packages["meltwind"], "conffiles")
    assert conffiles.split() == ["/etc/meltwin/meltwind.conf"]
    shipped = root / "etc/meltwin/meltwind.conf"
    run(root / "usr/bin/meltwind", "--config", shipped, "--check")

    for name in ("daemon", "cell-3"):
        meltwin("keygen", name)
    text = re.sub(r"^#(?!model|job)(?=\S)", "", shipped.read_text(), flags=re.M)
    (tmp_path / "all.conf").write_text(text.replace("/run/credentials/meltwind.service/", ""))
    run(root / "usr/bin/meltwind", "--config", "all.conf", "--check")


@pytest.mark.parametrize("name", ["meltwind.service", "meltwin-bridge@.service"])
def test_the_units_are_hardened(root, name):
    unit = root / "usr/lib/systemd/system" / name
    assert re.search(r'^ExecStart="/usr/bin/meltwin.* "/etc/meltwin/', unit.read_text(), re.M)
    run("systemd-analyze", "security", "--offline=true", "--threshold=20", unit)


def test_a_reload_needs_only_the_daemons_own_package(root):
    unit = (root / "usr/lib/systemd/system/meltwind.service").read_text()
    check, reload = re.findall(r'^ExecReload="/usr/bin/meltwind" (.*)', unit, re.M)
    assert check.endswith("--check") and reload == "--reload $MAINPID"
    assert unit.count("ExecReload") == 2


def test_every_command_has_an_example_a_version_and_a_man_page(root):
    folder = root / "usr/bin"
    found = [command for program in PROGRAMS for command in commands(folder, program)]
    assert ("meltwin", "beads", "solve") in dict(found)
    for words, text in found:
        assert " ".join(words) in re.split(r"Examples?:", text)[1], words
        assert re.fullmatch(r"meltwin [\d.]+\n", run(folder / words[0], *words[1:], "--version"))
        page = gzip.decompress((root / f"usr/share/man/man1/{'-'.join(words)}.1.gz").read_bytes())
        assert f".SH NAME\n{'-'.join(words)} \\- " in page.decode()


@pytest.mark.parametrize(
    "line, offered",
    [
        ("meltwin pre", ["predict"]),
        ("meltwin beads s", ["solve"]),
        ("meltwin beads solve model --t", ["--target", "--tolerance"]),
        ("meltwin ctl dis", ["disarm"]),
        ("meltwin predict ", []),
        ("meltwind --sta", ["--state-dir"]),
        ("meltwin-bridge --ch", ["--check"]),
    ],
)
def test_completion(root, line, offered):
    words = line.split(" ")
    script = 'source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _meltwin; '
    completion = root / "usr/share/bash-completion/completions" / words[0]
    words[0] = root / "usr/bin" / words[0]
    printed = run("bash", "-c", script + 'echo "${COMPREPLY[@]}"', completion, *words)
    assert sorted(printed.split()) == offered


def test_an_install_stays_under_its_prefix_and_keeps_an_edited_configuration(tmp_path):
    install = ("cmake", "--install", BUILD, "--prefix", tmp_path, "--component", "meltwind")
    run(*install)
    configuration = tmp_path / "etc/meltwin/meltwind.conf"
    assert str(configuration) in (tmp_path / "lib/systemd/system/meltwind.service").read_text()
    configuration.write_text("[daemon]\nmost_armed = 1\n")
    run(*install)
    assert configuration.read_text() == "[daemon]\nmost_armed = 1\n"
    run(tmp_path / "bin/meltwind", "--config", configuration, "--check")
