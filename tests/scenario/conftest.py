import pytest

from harness import Client, Daemon
from plant_floor import Bridge, Broker, Controller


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


@pytest.fixture
def bridge(daemon):
    bridge = Bridge(daemon)
    yield bridge
    if bridge.process and bridge.process.returncode is None:
        try:
            bridge.stop()
        finally:
            print(bridge.log())
            bridge.kill()


@pytest.fixture
def broker():
    broker = Broker()
    yield broker
    broker.kill()


@pytest.fixture
def controller(request):
    controller = Controller(getattr(request, "param", "cdab")).start()
    yield controller
    controller.stop()
