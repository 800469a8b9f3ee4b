"""Git's own three-way merge of text."""

from __future__ import annotations

import os
import tempfile

from gitbeads.git import process


def merged(base: str, ours: str, theirs: str, favour: str = "") -> str | None:
    """The text with both sides' changes; None where they touch the same or neighbouring lines.

    With `favour` as `ours`, `theirs` or `union`, such lines are that side's, or both sides'.
    """
    if base in (ours, theirs) or ours == theirs:
        return theirs if base == ours else ours
    with tempfile.TemporaryDirectory(prefix="gitbeads-") as folder:
        for name, text in (("ours", ours), ("base", base), ("theirs", theirs)):
            with open(os.path.join(folder, name), "wb") as file:
                # Or adding a line would also change the one before it.
                file.write(text.encode() + b"\n")
        options = [f"--{favour}"] if favour else []
        done = process.run(["merge-file", "-p", *options, "ours", "base", "theirs"], folder)
    return None if done.returncode else done.stdout.removesuffix("\n")
