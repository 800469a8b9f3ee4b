"""Telling another project's store from a copy of ours. Nothing is exchanged with one unasked."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress

from gitbeads.engine import keys, remotes
from gitbeads.engine.context import Context
from gitbeads.engine.remote import Remote
from gitbeads.errors import DamagedData, LimitExceeded, OtherProject
from gitbeads.git import revisions
from gitbeads.git.objects import Objects
from gitbeads.model.records import merge, values
from gitbeads.model.types import Oid
from gitbeads.store import layout, lineage, trees


def refusal(
    context: Context, objects: Objects, key: str, tips: Mapping[str, Oid], label: str = ""
) -> OtherProject | None:
    """Why nothing may be exchanged with the remote of that key, by what was fetched from it.

    `tips` has our main, and the tracking refs.
    """
    ours, theirs = tips.get(layout.MAIN), tips.get(layout.tracking_folder(key) + "main")
    chosen = remotes.default_name(context)
    is_chosen = key == remotes.key_of(context.repo, chosen)
    has_moved = is_chosen and remotes.has_moved(context)
    if key in context.joining or ours is None:
        return None
    # 1. The chosen remote has had these issues, so whatever it has now stands in for them.
    if is_chosen and not has_moved and remotes.had_data(context.repo, key):
        return None
    # 2. It has, or once had, some of our history.
    if theirs is not None and _is_ours_or_no_store(objects, ours, theirs):
        return None
    if has_moved:
        return other_address(context)
    # 3. One side has nothing to blend. 4. It is where this clone's code comes from.
    if theirs is None or _is_unused(objects, ours, theirs, key, tips):
        return None
    if is_chosen and _has_our_code(context, chosen):
        return None
    return OtherProject(
        f"{label or key} has the issues of another project: they share no history with these",
        "Nothing was exchanged. To make the two one project, with all the issues of both on both "
        f"sides, run `git beads sync --join {label or key}`. To only read it, use --from.",
    )


def require_no_other_code(context: Context, remote: Remote) -> None:
    """A remote that has no issues yet is known by its code. One with no code is nobody else's."""
    is_chosen = remote.name == remotes.default_name(context)
    if is_chosen or remote.key in context.joining or remote.seen() or remote.had_data():
        return
    theirs = remote.transport.tips("refs/heads/*", "refs/tags/*")
    if theirs and not _has_our_code(context, remote.name, *theirs):
        raise OtherProject(
            f"{remote.label} may be another project's: it has no issues, and none of its branches "
            "or tags is known to share history with this code",
            f"Nothing was sent. To send them there, run `git beads sync --join {remote.label}`.",
        )


def other_address(context: Context) -> OtherProject:
    name = remotes.recorded(context)
    return OtherProject(
        f"{name} now leads to {remotes.addresses(context.repo, name)}, which does not have "
        f"these issues; they were synced with {context.repo.setting(keys.ADDRESS)}",
        "Nothing was exchanged. To send them there, and merge them with any that it has, run "
        f"`git beads init --remote {name}`.",
    )


def _is_ours_or_no_store(objects: Objects, ours: Oid, theirs: Oid) -> bool:
    with suppress(DamagedData, LimitExceeded):  # the join says what is wrong with it
        trees.read_meta(objects, objects.root(theirs), "")
        return lineage.are_related(objects, ours, theirs)
    return True


def _is_unused(objects: Objects, ours: Oid, theirs: Oid, key: str, tips: Mapping[str, Oid]) -> bool:
    """Whether our store would change nothing of theirs, and pass it on to no other remote."""
    own, other = (
        trees.read(objects, objects.root(tip), layout.SETTINGS_PATH) for tip in (ours, theirs)
    )
    if values(merge(own, other)) != values(other):
        return False
    names = {name.decode(errors="replace") for name in objects.tree(objects.root(ours))}
    others = {place[0] for ref in tips if (place := layout.split_tracking(ref))} - {key}
    return names <= {layout.META, layout.SETTINGS_PATH} and not others


def _has_our_code(context: Context, name: str, *more: Oid) -> bool:
    """By its tracking refs and `more` of its commits. A clone with no code has no other."""
    repo = context.repo
    ours = sorted(set(repo.refs("refs/heads/").values()))
    theirs = sorted(set(repo.refs(f"refs/remotes/{name}/").values()))
    theirs[:0] = revisions.latest(repo, more[:200], 100) if more else []
    return not ours or any(repo.merge_base(tip, *theirs[:200]) for tip in ours[:20] if theirs)
