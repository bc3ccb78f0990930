"""Small flows and scripts for the dashboard's tests."""

import pytest

in_both_browsers = pytest.mark.parametrize("tab", ["chromium", "firefox"], indirect=True)

PASS = {"name": "work", "run": "true"}
FAIL = {"name": "work", "run": "exit 3", "retry": {"attempts": 1}}
ASK = {"name": "ask", "approval": {"message": "Ship it?"}}

# A script that lists what reaches past the window's edge.
OVERFLOWING = """
const edge = document.documentElement.clientWidth;
return [...document.querySelectorAll("#app :not(.graph *, .choices *)")]
  .filter((e) => e.getBoundingClientRect().right > edge).map((e) => e.outerHTML);
"""


def apply(home, name, *steps, org="default", **keys):
    definition = {"name": name, "steps": list(steps), **keys}
    home.ctl("apply", home.write(f"{name}.json", definition), "--org", org)


def finished(home, flow, *options):
    """Runs a flow to its end, whatever that is, and returns the run's id."""
    return home.json("run", flow, *options, code=None)["id"]


def gate(name):
    """Shell text that waits until the test writes the file."""
    return f"until [ -e {name} ]; do sleep 0.02; done"
