"""How the tests and the benchmark start Chromium."""

import os
from pathlib import Path


def chromium_flags(profile: Path) -> list[str]:
    return [
        "--headless",
        "--disable-gpu",
        "--disable-quic",
        "--disable-dev-shm-usage",
        "--no-first-run",
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-sync",
        "--no-proxy-server",
        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost",
        f"--user-data-dir={profile}",
        # Chromium's own sandbox cannot run as root.
        *(["--no-sandbox"] if os.geteuid() == 0 else []),
    ]
