"""Writes, to the file that it is given, all that it can tell of how it was started."""

import json
import os
import resource
import sys
from pathlib import Path

INHERITED = ("Umask", "Uid", "Gid", "Groups", "SigBlk", "SigIgn", "CapEff", "CapBnd", "NoNewPrivs")


def describe(fd):
    if os.isatty(fd):
        return f"terminal {tuple(os.get_terminal_size(fd))}"
    return os.readlink(f"/proc/self/fd/{fd}").partition(":")[0]


def terminal():
    try:
        fd = os.open("/dev/tty", os.O_RDWR)
    except OSError:
        return None
    return {"in foreground": os.tcgetpgrp(fd) == os.getpgrp()}


def main():
    own = Path("/proc/self")
    status = dict(line.split(":", 1) for line in (own / "status").read_text().splitlines())
    limits = [name for name in dir(resource) if name.startswith("RLIMIT_")]
    facts = {
        **{f"fd {fd}": describe(fd) for fd in range(100) if (own / f"fd/{fd}").is_symlink()},
        **{name: status[name] for name in INHERITED},
        **{name: resource.getrlimit(getattr(resource, name)) for name in limits},
        **{f"${name}": value for name, value in os.environ.items() if name not in ("_", "SHLVL")},
        "namespaces": sorted(os.readlink(link) for link in (own / "ns").iterdir()),
        "cgroup": (own / "cgroup").read_text(),
        "oom": (own / "oom_score_adj").read_text(),
        "nice": os.nice(0),
        "policy": os.sched_getscheduler(0),
        "processors": sorted(os.sched_getaffinity(0)),
        "directory": os.getcwd(),
        "group": os.getpgrp(),
        "session": os.getsid(0),
        "terminal": terminal(),
    }
    Path(sys.argv[1]).write_text(json.dumps(facts))


if __name__ == "__main__":
    main()
