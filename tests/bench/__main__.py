"""Runs suites of the benchmark, and prints their tables as Markdown."""

import argparse
import os
import platform
import resource
import sys
import tempfile
import time
import traceback
from importlib import import_module
from pathlib import Path

from bench import processes
from bench.measure import Scale

USUAL = (
    "peers sustained disk growth waiters neighbours width "
    "steps paused refusals schedules sources scripts checks slots logs dashboard"
).split()
SUITES = {name: import_module(f"bench.suites.{name}") for name in [*USUAL, "others", "slurm"]}


def parse_arguments() -> argparse.Namespace:
    listing = "\n".join(f"  {name:10} {suite.__doc__}" for name, suite in SUITES.items())
    parser = argparse.ArgumentParser(
        "scripts/bench",
        description=__doc__,
        epilog=f"suites:\n{listing}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--quick", action="store_true", help="tiny sizes, to check the benchmark")
    parser.add_argument("suites", nargs="*", default=USUAL, metavar="SUITE")
    arguments = parser.parse_args()
    if unknown := [name for name in arguments.suites if name not in SUITES]:
        parser.error(f"there is no suite {unknown[0]!r}: choose from {', '.join(SUITES)}")
    return arguments


def describe_machine() -> str:
    cpuinfo = Path("/proc/cpuinfo").read_text().splitlines()
    models = [line.partition(": ")[2] for line in cpuinfo if line.startswith("model name")]
    return (
        f"{len(os.sched_getaffinity(0))} cores ({models[0] if models else platform.machine()}), "
        f"{platform.freedesktop_os_release()['PRETTY_NAME']}, Linux {platform.release()}, "
        f"load {os.getloadavg()[0]:.1f} at the start."
    )


def run_suite(name: str, scale: Scale) -> bool:
    start = time.monotonic()
    try:
        for table in SUITES[name].run(scale):
            print(table, flush=True)
    except Exception:
        traceback.print_exc()
        return False
    finally:
        processes.stop(processes.started())
        # What this suite wrote must not be flushed on the next one's time.
        os.sync()
    print(f"({name} took {time.monotonic() - start:.0f} s)\n", file=sys.stderr)
    return True


def main() -> None:
    arguments = parse_arguments()
    processes.become_init()
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(most_files, 8192), most_files))
    print("A quick check: these figures mean nothing." if arguments.quick else describe_machine())
    print(flush=True)
    # /tmp is often in memory, where an fsync is free.
    with tempfile.TemporaryDirectory(dir=os.environ.get("TMPDIR", "/var/tmp")) as scratch:
        os.chdir(scratch)
        failed = [name for name in arguments.suites if not run_suite(name, Scale(arguments.quick))]
    if failed:
        sys.exit(f"These suites did not finish: {', '.join(failed)}")


main()
