"""What in an agent's commits keeps them from being pushed, handed in or landed unread."""

from __future__ import annotations

import os

from gitbeads.engine import credentials, outgoing
from gitbeads.engine.branching import trailers
from gitbeads.git import file_trees, log, merging, revisions, work_branch
from gitbeads.model import tries
from gitbeads.model.text import one_line, some
from gitbeads.workplaces.checkout import Checkout

_SAMPLES = ("example", "sample", "template", "dist", "test")


def question(checkout: Checkout, base: str) -> str:
    """What a person has to see to before they may leave this clone; or ""."""
    branch, folder = checkout.mark.branch, checkout.mark.folder
    if place := _credential(checkout, base):
        return (
            f"{branch} was not pushed, as there is what looks like a credential in {place}. Take "
            f"it out of the commits in {folder}; or if it is none, push that branch yourself."
        )
    if others := _borrowed(checkout, base):
        return (
            f"{branch} was not pushed, as its agent has taken in commits of {some(others)}. If "
            f"those are not to land with it, take them out in {folder}."
        )
    return ""


def _credential(checkout: Checkout, base: str) -> str:
    repo, known = checkout.repo, [commit for commit in (base, checkout.mark.pushed) if commit]
    purged = outgoing.purged_here(repo)
    for path, text in work_branch.additions(repo, checkout.tip, *(f"^{c}" for c in known)).items():
        name = os.path.basename(path)
        is_settings = name.startswith(".env") and not name.endswith(_SAMPLES)
        found = credentials.found_in(text) if is_settings else credentials.found_in_code(text)
        is_new = any(not work_branch.has_text(repo, known, secret) for secret in found)
        if is_new or outgoing.has_purged(text, purged):
            return one_line(path) or "the message of a commit"
    return ""


def _borrowed(checkout: Checkout, base: str) -> list[str]:
    """The other local branches whose commits it has got in this try, and nobody has published."""
    repo, mark = checkout.repo, checkout.mark
    others = {name: tip for name, tip in mark.other_branches.items() if tip != mark.given}
    if not (others and mark.given):
        return []
    published = ("--not", f"--exclude=*/{tries.BRANCH}*", "--remotes", "--not")
    new = (checkout.tip, f"^{base}", f"^{mark.given}", *published)
    taken = set(revisions.listed(repo, *new))
    taken -= set(
        revisions.listed(repo, "--ignore-missing", *new, *(f"^{t}" for t in others.values()))
    )
    return [
        one_line(name)
        for name, tip in (others.items() if taken else ())
        if taken.intersection(revisions.listed(repo, "--ignore-missing", tip, f"^{base}"))
    ]


def obstacle(checkout: Checkout, base: str) -> str:
    """What the agent has yet to mend; or ""."""
    repo, tip, mark, source = checkout.repo, checkout.tip, checkout.mark, checkout.source
    if base == tip:
        return f"its branch shares no history with {source.label}"
    is_unmerged = checkout.conflicts and not log.is_ancestor(repo, checkout.main, tip)
    unresolved = checkout.conflicts if is_unmerged else []
    if files := unresolved or with_markers(checkout, base):
        return f"it left conflicts in {one_line(some(files))}"
    changed = file_trees.differences(repo, base, tip)
    if links := [path for path, (_, new) in changed.items() if new and checkout.leads_home(path)]:
        return f"it committed a link into the project's own checkout: {one_line(some(links))}"
    submodules = work_branch.unshared_submodules(repo, changed)
    if mark.has_submodule_work != bool(submodules):
        mark.has_submodule_work = bool(submodules)
        mark.save(repo)
    if submodules:
        return f"no remote of {one_line(some(submodules))} has the commit that it is at"
    return ""


def is_still(checkout: Checkout, base: str, earlier: str) -> bool:
    """Whether it adds to the default branch just what an earlier commit did."""
    repo, tip = checkout.repo, checkout.tip
    if not log.is_ancestor(repo, earlier, tip):  # its commits were rewritten
        return False
    [tree] = merging.merged(repo, [(earlier, base)])
    return tree == merging.trees(repo, [tip])[tip]


def with_markers(checkout: Checkout, base: str) -> list[str]:
    return work_branch.with_markers(checkout.repo, base, checkout.tip, checkout.source.default)


def closed_by_trailers(checkout: Checkout) -> list[str]:
    """The ids that its commits would close by landing."""
    search = ("--regexp-ignore-case", "--grep=closes")
    made = log.commits(checkout.repo, *search, checkout.tip, f"^{checkout.main}")
    said = (pair for found in trailers.read([one.message for one in made]) for pair in found)
    return [name for word, name in said if word == "closes"]
