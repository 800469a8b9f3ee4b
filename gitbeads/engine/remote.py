"""One remote: where it keeps our refs, and fetching from and pushing to it."""

from __future__ import annotations

import os
import re
import shlex
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress

from gitbeads.engine import background, keys, leases, remotes
from gitbeads.engine.context import Context
from gitbeads.engine.remotes import BRANCH_FOLDER, addresses, recorded, time_limit
from gitbeads.errors import NoRemote, ReadOnly, RemoteRefused, RemoteUnreachable
from gitbeads.git import merging
from gitbeads.git.addresses import redact
from gitbeads.git.lock import clear_ref_lock, write_lock
from gitbeads.git.repo import write_text
from gitbeads.git.transport import Transport, Update
from gitbeads.model.types import Oid
from gitbeads.store import layout


class Remote:
    """A configured remote, or a URL or path."""

    def __init__(self, context: Context, name: str) -> None:
        self._context = context
        self._repo = repo = context.repo
        self.is_named = name in repo.remotes()
        if not self.is_named and os.path.exists(name):
            name = os.path.abspath(name)
        elif not self.is_named and (name.startswith("-") or not re.search("[:/]", name)):
            hint = f"Remotes here: {', '.join(repo.remotes()) or 'none'}."
            if name == recorded(context):
                hint += (
                    " Choose one with `git beads init --remote NAME`. If it is gone for good, run "
                    "`git config --unset beads.remote`."
                )
            raise NoRemote(f"there is no remote called {name!r}", hint)
        self.name = name
        #: The name without any credentials, for messages.
        self.label = redact(name)
        self.key = remotes.key_of(repo, name)
        #: Those of our refs that the last push found to be there already.
        self.unmoved: set[str] = set()
        #: A file that `git bundle` made, which can only be fetched from.
        self.is_bundle = not self.is_named and os.path.isfile(name)
        self._timeout = time_limit(repo)
        self.transport = Transport(repo, name, self._timeout, context.interactive)

    @property
    def folder(self) -> str:
        """The remote's name for `refs/beads/`."""
        return self._repo.setting(self._folder_key, layout.SHARED)

    @property
    def _folder_key(self) -> str:
        """A remote's setting holds for its address too."""
        repo = self._repo
        names = (n for n in repo.remotes() if self.name in repo.config[f"remote.{n}.url"])
        name = self.name if self.is_named else next(names, "")
        return f"remote.{name}.beadsrefs" if name else keys.refs_at(self.label)

    def set_folder(self, folder: str) -> None:
        if folder != self.folder and self.had_data():
            os.unlink(self._marker)
            self._context.notify(
                f"{self.label} already has the issues under {self.folder}, and other clones will "
                "go on using that: make this setting in each of them too"
            )
        self._repo.configure(self._folder_key, None if folder == layout.SHARED else folder)
        if self.name == recorded(self._context):
            self.record()

    def record(self, *, asked: bool = False) -> None:
        """Make this the remote that `sync` uses, and have a plain `git fetch` bring its data.

        Only if the user `asked` for it does this approve of a new address.
        """
        repo = self._repo
        old = repo.setting(keys.REMOTE)
        if old != self.name == recorded(self._context):  # it was renamed
            key = layout.remote_key(old)
            with suppress(OSError):
                os.replace(os.path.join(os.path.dirname(self._marker), key), self._marker)
            repo.delete_refs(list(repo.refs(layout.tracking_folder(key))))
        if asked or not repo.setting(keys.ADDRESS):
            repo.configure(keys.ADDRESS, addresses(repo, self.name) or None)
        repo.configure(keys.REMOTE, self.name)
        if self.is_named:
            wanted = layout.fetch_refspec(self.key, self.folder)
            key = f"remote.{self.name}.fetch"
            for refspec in list(repo.config.get(key, ())):
                if f":{layout.TRACKING}" in refspec and refspec != wanted:
                    repo.remove_config(key, refspec)
            repo.add_config(key, wanted)

    def keep_up(self) -> None:
        """For the chosen remote, once it is known to be no stranger: note a new name or address."""
        known = (self._repo.setting(keys.REMOTE), self._repo.setting(keys.ADDRESS))
        if known != (self.name, addresses(self._repo, self.name)):
            with suppress(ReadOnly), write_lock(self._repo):
                self.record(asked=True)

    def tracking_ref(self, ref: str) -> str:
        return layout.tracking_folder(self.key) + ref.removeprefix(layout.SHARED)

    def seen(self, ref: str = layout.MAIN) -> Oid | None:
        """Where one of our refs was on the remote when it last answered."""
        return self._repo.ref(self.tracking_ref(ref))

    def fetch(self, folder: str | None = None, *, as_pushed: bool = False) -> None:
        """Update the tracking refs. With `as_pushed`, from where pushes go, if that differs."""
        refspec = layout.fetch_refspec(self.key, folder or self.folder)
        elsewhere = self.transport.push_urls()
        if not (as_pushed and elsewhere):
            try:
                if leases.is_background() and not folder:
                    self.fetch_aside()
                else:
                    self.transport.fetch(refspec, self._have())
                    self._require_open(self.key)
                return
            except RemoteUnreachable:
                if not elsewhere:
                    raise
        for url in elsewhere:
            self._give_way()
            key = self.key if url == elsewhere[0] else Remote(self._context, url).key
            transport = Transport(self._repo, url, self._timeout, self._context.interactive)
            transport.fetch(layout.fetch_refspec(key, folder or self.folder), self._have())
            self._require_open(key)

    def _require_open(self, key: str) -> None:
        """Stealth mode may have begun meanwhile. A `git push --mirror` would send tracking refs."""
        if self._repo.is_stealthy:
            self._repo.delete_refs(list(self._repo.refs(layout.tracking_folder(key))))
            remotes.require_open(self._context)

    def _have(self) -> list[Oid]:
        return sorted(set(self._context.tips().values()))

    def _tracked(self) -> dict[str, Oid]:
        return self._repo.refs(layout.tracking_folder(self.key))

    def fetch_aside(self) -> bool:
        """`fetch`, with the refs moved only after the network's part. Returns whether any was."""
        moves = self._peek(before := self._tracked())
        self._move(moves, before)
        return bool(moves)

    def peek(self) -> dict[str, Oid | None]:
        """What a fetch would make of the tracking refs that differ. It only gets the commits."""
        return self._peek(self._tracked())

    def _peek(self, here: Mapping[str, Oid]) -> dict[str, Oid | None]:
        listed = self.transport.listed(self.folder + "*")
        sources = {
            self.tracking_ref(ref.removeprefix(self.folder)): ref
            for ref in listed
            if ref.startswith(self.folder)
        }
        new = {ref: listed[name] for ref, name in sources.items() if here.get(ref) != listed[name]}
        gone: dict[str, Oid | None] = dict.fromkeys(here.keys() - sources.keys())
        if not new:
            return gone
        wanted = [sources[ref] for ref in new]
        self.transport.fetch_commits(wanted, "--no-filter", have=self._have())
        # A ref that was replaced since it was listed is left for the next time.
        fetched = merging.commits(self._repo, new.values())
        return gone | {ref: tip for ref, tip in new.items() if tip in fetched}

    def _move(self, moves: Mapping[str, Oid | None], before: Mapping[str, Oid]) -> None:
        for ref, tip in moves.items():
            clear_ref_lock(self._repo, ref)
            self._give_way()
            self._repo.try_move_ref(ref, tip, before.get(ref))
        self._require_open(self.key)

    def _give_way(self) -> None:
        """A `git pull` fails if a ref that it is fetching moves, so the background waits for it."""
        if leases.is_background():
            background.wait_for_fetch(self._context)

    def push(self, updates: dict[str, Update]) -> set[str]:
        """Send our refs, through the door. Returns those that somebody else had moved first."""
        there = {self.folder + ref.removeprefix(layout.SHARED): ref for ref in updates}
        named = {name: updates[ref] for name, ref in there.items()}
        try:
            refused = self.transport.push(named, track=not leases.is_background())
        except RemoteRefused as error:
            if error.hint:
                raise
            # Hosts word a lost race in many ways, so see whether the refs have moved.
            before = [self.seen(ref) for ref in updates]
            with suppress(RemoteUnreachable):
                self.fetch(as_pushed=True)
            now = {ref: self.seen(ref) for ref in updates}
            if any(
                now[ref] not in (old, updates[ref].new)
                for ref, old in zip(now, before, strict=True)
            ):
                return {ref for ref in updates if now[ref] != updates[ref].new}
            if self._moves_to_branches():
                return set(updates)
            error.hint = "Your work is safe here. Check that you may push to it."
            if not self.folder.startswith("refs/heads/"):
                is_chosen = self.name == remotes.default_name(self._context)
                key = "sync.refs" if is_chosen else shlex.quote(f"remote.{self.label}.refs")
                error.hint += (
                    " If the host accepts only branches, keep the issues under a branch name: "
                    f"`git beads config set {key} {BRANCH_FOLDER}`."
                )
            raise
        self.unmoved = {there[name] for name in self.transport.unmoved}
        lost, here = {there[name] for name in refused}, self._tracked()
        sent = {self.tracking_ref(ref): updates[ref].new for ref in updates.keys() - lost}
        self._move({ref: tip for ref, tip in sent.items() if here.get(ref) != tip}, here)
        return lost

    def _moves_to_branches(self) -> bool:
        """A new remote that refuses our refs gets them as branches, if `sync.refs` says that."""
        usual = self._repo.setting(f"remote.{remotes.default_name(self._context)}.beadsrefs")
        if usual != BRANCH_FOLDER or self.folder != layout.SHARED or self.had_data():
            return False
        with write_lock(self._repo):
            self.set_folder(BRANCH_FOLDER)
        return True

    def forget_fetched(self) -> None:
        self._repo.delete_refs(list(self._tracked()))

    @contextmanager
    def previewed(self, folder: str = "") -> Iterator[dict[str, Oid]]:
        """What a fetch would make of the tracking refs. No command takes this in."""
        place = f"{layout.PREVIEW}{self.key}/"
        try:
            for there in dict.fromkeys((folder or self.folder, BRANCH_FOLDER)):
                self.transport.fetch(f"+{there}*:{place}*")
                if self._repo.ref(place + "main"):
                    break
            found = self._repo.refs(place)
            yield {self.tracking_ref(ref.removeprefix(place)): tip for ref, tip in found.items()}
        finally:
            self._repo.delete_refs(list(self._repo.refs(place)))

    def had_data(self) -> bool:
        return remotes.had_data(self._repo, self.key)

    def note_data(self) -> None:
        """Keep in mind that it has our refs, and where they are. It may lose them, or move."""
        if self.had_data() or not self._is_private():
            tips = self._tracked()
            with suppress(OSError):
                os.makedirs(os.path.dirname(self._marker), exist_ok=True)
                write_text(self._marker, " ".join(tips.values()))

    def _is_private(self) -> bool:
        """A bundle or a working clone, unless that is what this one syncs with."""
        is_clone = remotes.is_working_clone(self._repo, self.name)
        return (self.is_bundle or is_clone) and self.name != remotes.default_name(self._context)

    @property
    def _marker(self) -> str:
        return remotes.data_marker(self._repo, self.key)
