"""Whether code is in a branch. That is decided by content, so it holds however the code got there.

Code is named by a map with its `tip` and the `base` that it was built on, as `describe` makes it.
"""

from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

from gitbeads.engine.branching.position import Position
from gitbeads.git import log, merging, revisions
from gitbeads.git.repo import Repo
from gitbeads.model.code import code_of
from gitbeads.model.types import Document, Oid
from gitbeads.model.walks import reach

_LISTED_COMMITS = 50
#: At how many commits of a branch one piece of code is looked for.
_MOST_TRIES = 100
#: How far back in a branch code is looked for, unless it was merged as it is.
MOST_NEWS = 2000
#: A merge is listed with all that it brought.
_AS_MERGED = "--diff-merges=first-parent"


class _Change(NamedTuple):
    base: str
    base_tree: str
    tip: str
    tree: str


def describe(repo: Repo, position: Position, tip: str, branch: str) -> Document:
    """What lets any clone know this work, even one that never had its commits."""
    base = tip if tip == position.final else repo.merge_base(tip, *position.default_tips)
    if base == tip != position.final and position.final:  # it is on ours, and may not be pushed
        base = repo.merge_base(tip, position.final)
    if base and base != tip and position.final not in (None, base):
        base = Oid(next(reversed(landed_below(repo, tip, str(position.final))), base))
    return describe_from(repo, position, base, tip, branch)


def describe_from(
    repo: Repo, position: Position, base: str | None, tip: str, branch: str
) -> Document:
    code: Document = {"branch": branch, "tip": tip}
    if base:
        code["base"] = base
    if base and base != tip:
        if names := pushed_as(repo, position, tip, branch):
            code["pushed_as"] = names
        made = log.commits(repo, f"-{_LISTED_COMMITS}", tip, f"^{base}")
        code["committed"] = made[0].committed
        code["commits"] = [f"{commit.sha[:12]} {commit.subject[:200]}" for commit in made[::-1]]
        code["patch"], code["undoing"] = (
            log.patch_id(repo, base, tip),
            log.patch_id(repo, tip, base),
        )
        # A merge with changes of its own has no patch, so the others would not be all of the work.
        is_whole = not log.merges_have_changes(repo, tip, f"^{base}")
        code["patches"] = log.patch_ids(repo, tip, f"^{base}") if is_whole else []
    return code


def pushed_as(repo: Repo, position: Position, tip: str, branch: str) -> list[str]:
    """The remotes' other branches that are at that commit."""
    found = (ref.split("/", 3)[-1] for ref, at in repo.refs("refs/remotes/").items() if at == tip)
    return sorted(set(found) - {branch, position.default, "HEAD"})


def landed(
    repo: Repo, codes: Iterable[Document], target: str, since: Sequence[str] = ()
) -> set[str]:
    """The tips of the codes whose changes have come to `target`, and were not taken out again.

    They are known not to have come in the history of `since`. The number of processes does not
    depend on the number of codes.
    """
    by_tip = {code["tip"]: code for code in map(code_of, codes) if "tip" in code}
    if not by_tip:
        return set()
    bases = {tip: code["base"] for tip, code in by_tip.items() if "base" in code}
    trees = merging.trees(repo, [target, *by_tip, *bases.values()])
    bases = {tip: base for tip, base in bases.items() if base in trees}
    if not since:
        known = {target, *bases.values(), *(tip for tip in by_tip if tip in trees)}
        fork = revisions.common_ancestor(repo, known)
        since = [fork] if fork else []
    news = [f"-{MOST_NEWS}", target, *(f"^{commit}" for commit in since)]
    arrived = arrivals(repo, [tip for tip in by_tip if tip in trees], target, news, carried=True)
    changes = {
        tip: _Change(bases[tip], trees[bases[tip]], tip, trees[tip])
        for tip in arrived
        if tip in bases and trees[bases[tip]] != trees[tip]
    }
    now = _presence(repo, [(change, trees[target]) for change in changes.values()])
    gone = {
        tip
        for (tip, change), is_there in zip(changes.items(), now, strict=True)
        if not (_was_kept(repo, change, arrived[tip], target) if is_there is None else is_there)
    }
    unknown = [code for tip, code in by_tip.items() if tip not in trees and code.get("patch")]
    return (arrived.keys() - gone) | _by_patches(repo, unknown, target, news)


def wholly_landed(
    repo: Repo, codes: Sequence[Document], target: str, since: Sequence[str] = ()
) -> set[str]:
    """`landed`, less the code whose last commits take out what its first ones had brought.

    If only those first ones were squashed, then all that the code adds to its base is there.
    """
    found = landed(repo, codes, target, since)
    several = {code["tip"] for code in codes if len(code.get("commits", ())) > 1} & found
    for tip in merging.commits(repo, several) if several else ():
        line = _line(repo, tip, target)
        seeming = _seeming(repo, line, target) if len(line) > 1 else []
        if tip in seeming and tip not in _step_by_step(repo, seeming, target):
            found.remove(tip)
    return found


def landed_below(repo: Repo, tip: str, target: str) -> list[str]:
    """The commits under `tip` whose changes `target` got by a squash or a rebase, oldest first.

    Git's merge base lies before those, so to git a later commit that undoes them changes nothing.
    """
    return _step_by_step(repo, _seeming(repo, _line(repo, tip, target)[:-1], target), target)


def _line(repo: Repo, tip: str, target: str) -> Sequence[str]:
    """The latest of its first parents that `target` lacks, oldest first."""
    return revisions.listed(repo, "--first-parent", f"-{_LISTED_COMMITS}", tip, f"^{target}")[::-1]


def _seeming(repo: Repo, line: Sequence[str], target: str) -> list[str]:
    base = repo.merge_base(line[0], target) if line else None
    found = landed(repo, [{"tip": commit, "base": base} for commit in line], target)
    return [commit for commit in line if commit in found]


def _step_by_step(repo: Repo, commits: list[str], target: str) -> list[str]:
    """Those of which also the change since the one before has landed."""
    while True:
        steps = [{"tip": tip, "base": base} for base, tip in pairwise(commits)]
        found = landed(repo, steps, target)
        if not (absent := [step["tip"] for step in steps if step["tip"] not in found]):
            return commits
        commits = [commit for commit in commits if commit != absent[0]]


def arrivals(
    repo: Repo, tips: list[str], target: str, news: list[str], *, carried: bool, first: bool = False
) -> dict[str, str]:
    """For each tip that came: itself if it was merged, or else a new commit that has its changes.

    That is the last such commit, or the `first`.
    With `carried`, also for those that came as part of another branch, which changed them further.
    """
    unmerged = log.changed_files(repo, *tips, f"^{target}") if tips else {}
    found = {tip: tip for tip in tips if tip not in unmerged}
    new = log.changed_files(repo, _AS_MERGED, *news) if unmerged else {}
    if not new:
        return found
    parents = {commit: change.parents for commit, change in unmerged.items()}
    own = {tip: [unmerged[c] for c in reach([tip], parents) if c in unmerged] for tip in tips}
    old_files = {path for change in unmerged.values() for path in change.old_files}
    # A file that the target has renamed may have been changed there under any name.
    kept = merging.objects(repo, (f"{target}:{path}" for path in old_files))
    moved = {path for path in old_files if f"{target}:{path}" not in kept}
    tries = []
    for tip, changes in own.items():
        files = {path for change in changes for path in change.files}
        touching = [commit for commit, change in new.items() if not files.isdisjoint(change.files)]
        # Where history is cut off, as in a shallow clone, what it deleted cannot be seen.
        if (touching or files & moved) and all(change.parents for change in changes):
            tries += [
                (commit, tip) for commit in dict.fromkeys([*touching[::-1][:_MOST_TRIES], target])
            ]
    tries = tries[::-1] if first else tries
    results = zip(tries, merging.merged(repo, tries), strict=True)
    trees = merging.trees(repo, (commit for commit, _ in tries)) if tries else {}
    found |= {tip: commit for (commit, tip), tree in results if tree == trees[commit]}
    if carried and (missed := {tip for _, tip in tries} - found.keys()):
        heads = revisions.heads_containing(repo, missed).difference(tips)
        for head, commit in (
            found | arrivals(repo, [*heads], target, news, carried=False, first=first)
        ).items():
            inside = revisions.listed(repo, head, f"^{target}") if head != commit else []
            found |= dict.fromkeys(missed.intersection(inside), commit)
    return found


def _presence(repo: Repo, questions: list[tuple[_Change, str]]) -> list[bool | None]:
    """For a change and a tree: True if making it changes nothing, False if taking it out does not.

    It is None where the tree has a part of it, or has other changes to the same lines.
    """
    making = [(tree, change.tree, change.base) for change, tree in questions]
    undoing = [(tree, change.base_tree, change.tip) for change, tree in questions]
    results = merging.merged(repo, making + undoing)
    return [
        True if made == tree else False if undone == tree else None
        for (_, tree), made, undone in zip(questions, results, results[len(making) :], strict=False)
    ]


def _was_kept(repo: Repo, change: _Change, arrival: str, target: str) -> bool:
    """For code whose lines have changed since it came: whether it was there until then."""
    files = set(log.files_between(repo, change.base, change.tip))
    after = {arrival, *revisions.descendants(repo, arrival, target)}
    commits = log.changed_files(repo, _AS_MERGED, "--first-parent", target, f"^{arrival}^@")
    line = [commit for commit in commits if commit in after]
    touching = [commit for commit in line if not files.isdisjoint(commits[commit].files)]
    touching = touching[-_MOST_TRIES:]
    trees = merging.trees(repo, touching)
    for is_there in _presence(repo, [(change, trees[commit]) for commit in touching]):
        if is_there is not None:
            return is_there
    # It came with its conflicts resolved by hand, which may have left a file's changes out.
    return arrival in line or (bool(line) and files.issubset(commits[line[-1]].files))


def _by_patches(repo: Repo, codes: list[Document], target: str, news: list[str]) -> set[str]:
    """For commits that this clone lacks: it goes by the ids of their patches, as git does."""
    new = set(log.patch_ids(repo, *news)) if codes else set()
    found = set()
    for code in codes:
        whole, each = code["patch"], set(code.get("patches", ()))
        if whole not in new and not each & new:
            continue
        start = [f"^{code['base']}"] if "base" in code else []
        theirs = log.patch_ids(repo, target, *start)
        if (undoing := code.get("undoing")) in theirs:
            theirs = theirs[: theirs.index(undoing)]
        if whole in theirs or (each and each.issubset(theirs)):
            found.add(code["tip"])
    return found


def is_same_work(repo: Repo, code: Document, other: str, grounds: Sequence[str]) -> bool:
    """Whether `other` is that code: itself, or rebased on, squashed on or merged with `grounds`."""
    tip = (code := code_of(code)).get("tip")
    if tip in (other, None):
        return tip == other
    onto = repo.merge_base(other, *grounds) or other
    starts: Sequence[str] = [onto]
    if onto == other:  # it was merged since, so what it was put onto is one of its ancestors
        onto = f"{other}^"
        starts = revisions.ancestors(repo, other, _MOST_TRIES)
    trees = merging.trees(repo, [str(tip), other])
    if tip in trees and trees[other] in merging.merged(repo, [(one, str(tip)) for one in starts]):
        return True
    # The upper part of a stack, moved onto a lower part that has changed.
    known, own = code.get("patches", []), log.patch_ids(repo, other, f"^{onto}")
    is_its_top = bool(own) and own == known[: len(own)]
    return is_its_top and not log.merges_have_changes(repo, other, f"^{onto}")
