"""Escaping for the Markdown copy of a report."""

import html
import re
from urllib.parse import quote


def markdown_text(text: str) -> str:
    """One line that shows as typed, in a paragraph, a heading or a table's cell."""
    line = html.escape(" ".join(text.split()), quote=False)
    line = re.sub(r"[\\`*_\[\]|#~$]", r"\\\g<0>", line)
    # At the start of a line these would begin a list or a rule.
    return re.sub(r"^(\d*)([-+.)])(?=[\s-]|$)", r"\1\\\2", line)


def markdown_address(address: str) -> str:
    return quote(address, safe=":/?#&=%@")


def markdown_code(text: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}text\n{text}\n{fence}"
