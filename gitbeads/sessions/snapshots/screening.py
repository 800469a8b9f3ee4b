"""Which part of a snapshot may leave this clone."""

from __future__ import annotations

from collections.abc import Iterable

from gitbeads.engine import credentials
from gitbeads.git import uncommitted
from gitbeads.git.file_trees import Blobs, Files, Reader, folders_above
from gitbeads.git.repo import Repo
from gitbeads.sessions.snapshots.contents import Contents, is_pointer, is_private
from gitbeads.sessions.snapshots.disk import Disk
from gitbeads.store import known_secrets

_CREDENTIAL = "seems to hold a credential"
_HIDDEN = "[redacted]"


class Screen:
    """Searches each distinct content once, and none of those that were `sent` before."""

    def __init__(self, repo: Repo, reader: Reader, sent: Iterable[str]) -> None:
        self._repo = repo
        self._reader = reader
        self._purged = known_secrets.secrets(repo)
        self._holds_credential = dict.fromkeys(sent, False)

    def shareable(self, saved: Contents) -> tuple[Contents, dict[str, str]]:
        """The snapshot without any version of the files that must stay; and why each must."""
        facts, paths = saved.facts, saved.paths()
        secret_names = self._with_credentials([*paths, *facts.omitted, facts.branch])
        filtered = {*facts.filtered, *uncommitted.filtered(self._repo, paths)}
        held = {}
        for path in paths:
            if path in secret_names:
                held[path] = f"its name {_CREDENTIAL}"
            elif path in filtered:
                held[path] = "a git filter treats it"
            elif saved.is_private(path) or self._is_private_now(path):
                held[path] = "only its owner may read it"
            elif self._any_version_has_credential(saved, path):
                held[path] = _CREDENTIAL

        def rest(files: Files) -> Files:
            return {path: entry for path, entry in files.items() if path not in held}

        def named(reasons: dict[str, str]) -> dict[str, str]:
            return {_HIDDEN if path in secret_names else path: why for path, why in reasons.items()}

        on_disk = set(rest(saved.disk))
        on_disk |= {f"{folder}/" for path in on_disk for folder in folders_above(path)}
        shared = facts._replace(
            branch=_HIDDEN if facts.branch in secret_names else facts.branch,
            files=[path for path in facts.files if path not in held],
            omitted=named(facts.omitted),
            modes={name: mode for name, mode in facts.modes.items() if name in on_disk},
            filtered=[],
        )
        return saved.mapped(rest, shared.leaving_out(named(held))), named(held)

    def blobs(self, shared: Contents) -> Blobs:
        return {oid: self._reader.read(oid) for oid in sorted(shared.blob_ids())}

    def _with_credentials(self, names: list[str]) -> set[str]:
        return {name for name in names if self._is_secret(name)}

    def _is_secret(self, text: str) -> bool:
        """A purge leaves the user's files alone, so a later snapshot can have its secret again."""
        return credentials.is_in(text) or any(secret.as_in(text) for secret in self._purged)

    def _is_private_now(self, path: str) -> bool:
        try:
            status = Disk(self._repo.cwd).status(path)
        except OSError:
            return True
        return status is not None and is_private(status.st_mode)

    def _any_version_has_credential(self, saved: Contents, path: str) -> bool:
        entries = [files[path] for files in saved.versions if path in files]
        return any(self._has_credential(entry.oid) for entry in entries if not is_pointer(entry))

    def _has_credential(self, oid: str) -> bool:
        if oid not in self._holds_credential:
            content = self._reader.read(oid)
            readings = [content]
            if b"\0" in content:  # without its zeros, UTF-16 or UTF-32 reads as ASCII
                readings.append(content.replace(b"\0", b""))
            texts = (reading.decode(errors="replace").replace("\0", "\n") for reading in readings)
            self._holds_credential[oid] = any(map(self._is_secret, texts))
        return self._holds_credential[oid]
