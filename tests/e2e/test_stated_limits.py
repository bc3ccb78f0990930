"""Past a stated limit comes a clear refusal. stress/limits.py adds times and the slower cases."""

import pytest
from stress.limits import PAST, check_refusal
from support.home import SANITIZED

SLOW_WITHOUT_OPTIMISATION = {"steps", "steps in YAML", *(["values in YAML"] if SANITIZED else [])}


@pytest.mark.parametrize("limit", sorted(PAST.keys() - SLOW_WITHOUT_OPTIMISATION))
def test_the_refusal_names_the_limit_and_the_daemon_lives_on(home, limit):
    daemon = home.serve()
    check_refusal(home, limit)
    home.ctl("run", "leaf")
    assert daemon.poll() is None
