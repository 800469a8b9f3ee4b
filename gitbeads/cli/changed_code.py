"""The code that is up for review, as text."""

from __future__ import annotations

from collections.abc import Iterator

from gitbeads.cli.style import Style
from gitbeads.model.text import count, plain, some

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitbeads import ReviewDiff

_LOOKS = {"+": "green", "-": "red", "@": "cyan", "d": "bold"}


def review(style: Style, found: ReviewDiff) -> Iterator[str]:
    asked = found.review
    yield (
        f"{style(asked['id'], 'cyan')} is {style(asked['by'])}'s review request for "
        f"{style(asked['issue_id'], 'cyan')}, on {style(found.branch or 'no branch')} "
        f"at {found.tip[:12]}"
    )
    yield from style.block(asked["text"])
    yield from style.block(f"-> {asked['outcome']}") if asked["outcome"] else ()
    yield from _standing(style, found)
    yield ""
    if found.since:
        yield style(f"Changed since the rejection of {found.since[:12]}:", "bold")
    else:
        yield style(f"{count(len(found.commits), 'commit')} on {found.base[:12]}:", "bold")
    for commit in found.commits:
        author = style(f"({commit['author']})", "dim")
        yield f"  {style(commit['sha'][:12], 'yellow')} {style(commit['subject'])} {author}"
    yield ""
    yield from _counts(style, found)
    if found.patch:
        yield ""
        for line in found.patch.removesuffix("\n").split("\n"):
            yield _patch_line(style, line)


def _standing(style: Style, found: ReviewDiff) -> Iterator[str]:
    if found.has_landed:
        yield style(f"It has landed on {found.target}.", "green")
    elif found.merges:
        yield style(f"It merges cleanly into {found.target}.", "green")
    else:
        yield style(f"It conflicts with {found.target} in {some(found.conflicts)}.", "red")
    if found.moved_to:
        moved = f"{found.branch} has since moved to {found.moved_to[:12]}"
        yield style(f"{moved}, which is no part of this review.", "yellow")
    if found.includes:
        names = some([plain(name) for name in found.includes])
        yield style(f"It is built on work that is not approved: {names}.", "yellow")
    if found.reverted:
        earlier = f"This issue's earlier work ({found.reverted[:12]}) was reverted"
        yield style(f"{earlier}, and this does not bring it back.", "yellow")
    if found.review["details"].get("uncommitted"):
        yield style("Its author had uncommitted work, which is no part of it.", "yellow")


def _counts(style: Style, found: ReviewDiff) -> Iterator[str]:
    for file in found.files:
        is_renamed = file["old_path"] != file["path"]
        name = f"{file['old_path']} -> {file['path']}" if is_renamed else file["path"]
        lines = "binary" if file["added"] is None else f"+{file['added']} -{file['removed']}"
        yield f"  {style(name)} {style(lines, 'dim')}"
    added = sum(file["added"] or 0 for file in found.files)
    removed = sum(file["removed"] or 0 for file in found.files)
    yield f"{count(len(found.files), 'file')} changed, +{added:,} -{removed:,}"


def _patch_line(style: Style, line: str) -> str:
    """Tabs and a CRLF's end stay. Any other control character could hide code, and is spelled."""
    ending = "\r" if line.endswith("\r") and not style.terminal else ""
    parts = line.removesuffix(ending).replace("\r", "\\r").split("\t")
    return "\t".join(style(part, _LOOKS.get(line[:1], "")) for part in parts) + ending
