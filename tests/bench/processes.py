"""The processes under measurement. The benchmark has a PID namespace to itself, so every other
process in sight, however detached, is one that it started."""

import contextlib
import os
import re
import signal
import sys
import time
from pathlib import Path


def visible() -> set[int]:
    return {int(name) for name in os.listdir("/proc") if name.isdigit()}


def become_init() -> None:
    """Returns in a child. The first process stays behind to collect orphans, as init does."""
    if os.getpid() != 1 or visible() != {1}:
        sys.exit("Start the benchmark with scripts/bench, which gives it its own namespaces.")
    if worker := os.fork():
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        while (ended := os.wait())[0] != worker:
            pass
        sys.exit(os.waitstatus_to_exitcode(ended[1]))


def read(path: Path) -> str:
    """A file under /proc; empty once its process has gone."""
    with contextlib.suppress(FileNotFoundError, ProcessLookupError):
        return path.read_text()
    return ""


def started() -> set[int]:
    """The live processes that the benchmark started."""
    assert os.getppid() == 1, "become_init() comes first"
    others = visible() - {1, os.getpid()}
    return {pid for pid in others if read(Path(f"/proc/{pid}/statm"))[:1] not in ("", "0")}


def stop(pids: set[int]) -> None:
    for pid in pids:
        with contextlib.suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)


def status_total(key: str, files: list[Path]) -> int:
    return sum(int(n) for path in files for n in re.findall(rf"\n{key}:\s+(\d+)", read(path)))


def memory_mb(pids: set[int]) -> float:
    """PSS: a page that several processes share is divided among them."""
    return status_total("Pss", [Path(f"/proc/{pid}/smaps_rollup") for pid in pids]) / 1024


def peak_memory_mb(pids: set[int]) -> float:
    """Linux keeps a peak only of the resident size, which counts shared pages in full."""
    return status_total("VmHWM", [Path(f"/proc/{pid}/status") for pid in pids]) / 1024


def wakeups(pids: set[int], seconds: float) -> int:
    """How often their threads wake in the coming seconds, after a pause to settle."""

    def switches() -> int:
        threads = [path for pid in pids for path in Path(f"/proc/{pid}/task").glob("*/status")]
        return status_total("voluntary_ctxt_switches", threads)

    time.sleep(seconds / 2)
    before = switches()
    time.sleep(seconds)
    # A thread that ends takes its count with it, and had to wake to do so.
    return abs(switches() - before)
