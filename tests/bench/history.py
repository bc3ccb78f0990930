"""Makes a long history quickly: real runs, then copies of their rows."""

import contextlib
import sqlite3
from pathlib import Path

from bench.engines.flowd import TRUE, Flowd, started_flowd

MOST_REAL_RUNS = 1000
# With a copy every 15 minutes, 86,400 runs of the flow "frequent" lie within its window.
COPY_INTERVAL_MS = 15 * 60 * 1000
LIMITS = {"max_concurrent_runs": 2000, "max_runs_per_window": 100_000, "window_seconds": "1d"}

# For each table, the columns that hold a row number, and the table that it is a row of.
ROW_NUMBERS = {
    "runs": {"key": "runs"},
    "run_data": {"run": "runs"},
    "steps": {"key": "steps", "run": "runs", "attempt": "attempts"},
    "attempts": {"key": "attempts", "step": "steps"},
    "payloads": {"key": "payloads"},
    "deliveries": {"key": "deliveries", "payload": "payloads"},
    "admissions": {"number": "admissions"},
}


def copied_value(table: str, column: str) -> str:
    """The SQL for a column of copy number n, where the last copy is the newest."""
    if column in ("id", "run_id"):
        return f"substr({column}, 1, length({column}) - 3) || printf('%03x', n)"
    if column in ("at", "created_at", "started_at", "finished_at"):
        return f"{column} - (:copies - 1 - n) * {COPY_INTERVAL_MS}"
    if (target := ROW_NUMBERS[table].get(column)) == "admissions":
        return f"{column} + n * max_number"
    if target:
        return f"iif({column}, {column} + n * (SELECT max(key) FROM real_{target}), {column})"
    return column


def multiply(database: Path, copies: int) -> None:
    with contextlib.closing(sqlite3.connect(database)) as db:
        db.executescript(
            "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA cache_size = -1000000;"
            "CREATE TEMP TABLE copy (n INTEGER PRIMARY KEY);"
        )
        db.executemany("INSERT INTO copy VALUES (?)", [(n,) for n in range(copies)])
        for table in ROW_NUMBERS:
            # Admissions are numbered within their budget.
            extra = ", max(number) OVER (PARTITION BY budget) max_number" * (table == "admissions")
            db.execute(f"CREATE TEMP TABLE real_{table} AS SELECT *{extra} FROM {table}")
            db.execute(f"DELETE FROM {table}")
        for table in ROW_NUMBERS:
            columns = db.execute("SELECT name FROM pragma_table_info(?)", [table])
            values = ", ".join(copied_value(table, name) for (name,) in columns)
            rows = f"SELECT {values} FROM copy CROSS JOIN real_{table}"
            db.execute(f"INSERT INTO {table} {rows}", {"copies": copies})
        db.executescript("DELETE FROM summaries; UPDATE summary_mark SET run = 0")
        db.commit()
        db.execute("PRAGMA journal_mode = WAL")


def flowd_with_history(runs: int) -> Flowd:
    """Nine runs in ten are of the flow "frequent", and the rest of "failing". Events start them."""
    flowd = started_flowd()
    triggers = [{"name": f"t{index}", "event": "tick"} for index in range(10)]
    flowd.apply("frequent", [TRUE], run_limits=LIMITS, triggers=triggers[1:])
    flowd.apply("failing", [{"run": ["/bin/false"]}], retry={"attempts": 1}, triggers=triggers[:1])
    real = min(runs, MOST_REAL_RUNS)
    for _ in range(real // len(triggers)):
        flowd.client().fetch("POST", "/v1/workflows/events", {"type": "tick", "payload": {"n": 1}})
    flowd.settle()
    flowd.ctl("daemon", "stop")
    flowd.wait(flowd.pid, "flowd")
    multiply(flowd.home / "flowd.db", runs // real)
    flowd.call("sync")
    flowd.launch()
    return flowd
