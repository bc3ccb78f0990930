"""A program on a pseudo-terminal, and what that terminal would show."""

import contextlib
import fcntl
import os
import re
import struct
import termios

from support.home import until


class Terminal:
    def __init__(self, home, *argv, columns=80, env=None):
        self.columns = columns
        self.raw = b""
        self.fd, theirs = os.openpty()
        fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 24, columns, 0, 0))
        os.set_blocking(self.fd, False)
        self.process = home.spawn(
            *("setsid", "--ctty", *argv),
            stdin=theirs,
            stdout=theirs,
            stderr=theirs,
            env={"TERM": "xterm", **(env or {})},
        )
        os.close(theirs)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        os.close(self.fd)

    def type(self, text):
        os.write(self.fd, text.encode())

    def written(self):
        with contextlib.suppress(OSError):
            while data := os.read(self.fd, 65536):
                self.raw += data
        return self.raw.decode(errors="replace")

    def expect(self, text):
        until(lambda: text in self.written(), repr(text))

    def finish(self):
        until(lambda: (self.written(), self.process.poll())[1] is not None, "the program's end")
        return self.process.returncode

    def lines(self):
        """The screen and its scrollback, after wrapping, cursor movement and erasing."""
        rows, row, column = [""], 0, 0
        for count, code, char in re.findall(r"\x1b\[([0-9;]*)([A-Za-z])|(.)", self.written(), re.S):
            if char not in "\r\n" and column == self.columns:
                row, column = row + 1, 0
            row += (char == "\n") - (int(count) if code == "A" else 0)
            rows += [""] * (row + 1 - len(rows))
            if char == "\r":
                column = 0
            elif code in ("J", "K"):
                rows[row] = rows[row][:column]
                rows = rows[: row + 1] if code == "J" else rows
            elif char not in "\n":
                rows[row] = rows[row][:column].ljust(column) + char + rows[row][column + 1 :]
                column += 1
        return "\n".join(rows).rstrip("\n").split("\n")
