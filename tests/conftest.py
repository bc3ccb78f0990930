import signal

import pytest

from support.home import Home

# A shell starts a background job with these ignored, and flowctl's commands would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)
signal.signal(signal.SIGQUIT, signal.SIG_DFL)


@pytest.fixture
def home(tmp_path):
    """A private FLOW_HOME and working folder, with nothing left running afterwards."""
    home = Home(tmp_path)
    yield home
    home.close()
