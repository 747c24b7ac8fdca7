# SPDX-License-Identifier: GPL-2.0
"""Check that the manual's C comes from code that the tests compile and run.

usage: snippets.py PAGE...

A block of C must be consecutive lines of one sample or test ULP, whatever their indentation.
A diff must add exactly those lines of the sample client that name ib_at, and 10 at most.
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

SOURCES = [*Path("samples").glob("*.[ch]"), *Path("tests/ulp").glob("*.[ch]")]
CLIENT = Path("samples/cm_client.c")
MOST_CHANGED = 10


def unindented(text: str) -> str:
    """Return the lines without their indentation, each between newlines."""
    return "\n" + "".join(line.strip() + "\n" for line in text.splitlines())


def diff_problems(diff: str) -> Iterator[str]:
    """Yield a line for each way in which this is not the client's adoption of ib_at."""
    client = unindented(CLIENT.read_text())
    adopted = [line for line in client.splitlines() if re.search(r"ib_at|ib_addr", line, re.I)]
    if [line[1:].strip() for line in diff.splitlines() if line[:1] == "+"] != adopted:
        yield f"the diff does not add what {CLIENT} has of ib_at"
    if len(adopted) > MOST_CHANGED:
        yield f"{CLIENT} changes {len(adopted)} lines"
    for hunk in re.split(r"^@@.*\n", diff, flags=re.M):
        after = "\n".join(line[1:] for line in hunk.splitlines() if line[:1] != "-")
        if unindented(after) not in client:
            yield f"a hunk is not in {CLIENT}: {hunk.splitlines()[0]}"


def problems(page: Path) -> Iterator[str]:
    """Yield a line for each block that has no source."""
    sources = [unindented(source.read_text()) for source in SOURCES]
    for kind, block in re.findall(r"^```(c|diff)\n(.*?)^```", page.read_text(), re.M | re.S):
        if kind == "diff":
            yield from diff_problems(block)
        elif not any(unindented(block) in source for source in sources):
            yield f"no sample or test ULP has the block that begins: {block.splitlines()[0]}"


if __name__ == "__main__":
    sys.exit("\n".join(f"{name}: {problem}" for name in sys.argv[1:]
                       for problem in problems(Path(name))) or 0)
