"""Reads the examples in the docs."""

import re


def examples(page, language):
    """The text of each fenced block in that language."""
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.S)
