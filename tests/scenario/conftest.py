import pytest

from harness import Client, Daemon


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def unstarted(tmp_path):
    """A daemon for the test to start. It must stop cleanly, so that sanitizers are heard."""
    daemon = Daemon(tmp_path)
    yield daemon
    if daemon.process and daemon.process.returncode is None:
        try:
            daemon.stop()
        finally:
            daemon.kill()


@pytest.fixture
def daemon(unstarted):
    return unstarted.start()


@pytest.fixture
def client(daemon):
    with Client(daemon) as client:
        yield client
