"""Runs suites of the benchmark, and prints their tables as Markdown."""

import argparse
import os
import platform
import re
import resource
import sys
import tempfile
import textwrap
import time
import traceback
from importlib import import_module
from pathlib import Path

from bench import processes
from bench.measure import Scale
from bench.report import Table

FIGURES = Path(__file__).resolve().parents[2] / "docs/figures.md"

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
    parser.add_argument("--write", action="store_true", help=f"put the tables in {FIGURES.name}")
    parser.add_argument("suites", nargs="*", default=USUAL, metavar="SUITE")
    arguments = parser.parse_args()
    if arguments.quick and arguments.write:
        parser.error("a quick run measures nothing, so it has nothing to write")
    if unknown := [name for name in arguments.suites if name not in SUITES]:
        parser.error(f"there is no suite {unknown[0]!r}: choose from {', '.join(SUITES)}")
    return arguments


def describe_machine() -> str:
    cpuinfo = Path("/proc/cpuinfo").read_text().splitlines()
    models = [line.partition(": ")[2] for line in cpuinfo if line.startswith("model name")]
    return (
        f"{len(os.sched_getaffinity(0))} cores ({models[0] if models else platform.machine()}), "
        f"with {platform.freedesktop_os_release()['PRETTY_NAME']}."
    )


def write_figures(name: str, tables: list[Table]) -> None:
    """Replaces the suite's section of the page."""
    opening, *parts = re.split(r"(?m)^## (\w+)\n", FIGURES.read_text())
    sections = dict(zip(parts[::2], parts[1::2]))
    purpose = " ".join(str(SUITES[name].__doc__).split())
    heading = textwrap.fill(f"{purpose} Measured on {describe_machine()}", 110)
    sections[name] = "\n".join(["", heading, "", *(table.markdown(False) for table in tables), ""])
    kept = [f"## {suite}\n{sections[suite]}" for suite in SUITES if suite in sections]
    FIGURES.write_text(opening.rstrip() + "\n\n" + "".join(kept).rstrip() + "\n")


def run_suite(name: str, scale: Scale, write: bool) -> bool:
    start = time.monotonic()
    try:
        tables = []
        for table in SUITES[name].run(scale):
            print(table.markdown(True), flush=True)
            tables.append(table)
        if write:
            write_figures(name, tables)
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
    print(f"The load is {os.getloadavg()[0]:.1f}.\n", flush=True)
    # /tmp is often in memory, where an fsync is free.
    with tempfile.TemporaryDirectory(dir=os.environ.get("TMPDIR", "/var/tmp")) as scratch:
        os.chdir(scratch)
        scale = Scale(arguments.quick)
        failed = [name for name in arguments.suites if not run_suite(name, scale, arguments.write)]
    if failed:
        sys.exit(f"These suites did not finish: {', '.join(failed)}")


main()
