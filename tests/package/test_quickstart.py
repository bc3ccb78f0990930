"""What scripts/quickstart says on a system where it cannot build."""

import os

from support.home import ROOT

# Ubuntu 22.04's answers.
STAND_INS = {
    "dpkg-query": 'case "$*" in *sqlitecpp* | *tomlplusplus*) exit 1 ;; esac; echo installed',
    "apt-cache": 'echo "Candidate: (none)"',
    "apt-get": "true",
    "sudo": "true",
    "gcc-11": "echo 11",
}


def test_it_names_what_is_missing_and_the_way_round(home):
    for name, script in STAND_INS.items():
        (home.work / home.write(name, f"#!/bin/sh\n{script}\n")).chmod(0o755)

    def refusal(**env):
        env |= {"PATH": f"{home.work}:{os.environ['PATH']}", "FLOW_BUILD_DIR": f"{home.work}/build"}
        said = home.call(ROOT / "scripts/quickstart", env=env, code=1).stderr
        assert "conda-forge" in said and not (home.work / "build").exists()
        return said

    assert "Found: GCC 11" in refusal(CXX="gcc-11")
    assert "  libsqlitecpp-dev\n  libtomlplusplus-dev\n" in refusal()
