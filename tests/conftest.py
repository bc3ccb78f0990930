import pytest

from support.home import Home


@pytest.fixture
def home(tmp_path):
    """A private FLOW_HOME and working folder, with nothing left running afterwards."""
    home = Home(tmp_path)
    yield home
    home.close()
