"""bd's databases, read as the objects of an export and a map of settings."""

from __future__ import annotations

import json
import os
import re
import shutil
import sqlite3
import subprocess
import tempfile
from contextlib import closing, suppress

from gitbeads.errors import FileError
from gitbeads.migration.project import EMBEDDED
from gitbeads.model.text import one_line
from gitbeads.model.types import Document, Value

_DOLT_SECONDS = 300
#: Columns that bd keeps to itself, and defaults that it leaves out of an export.
_INTERNAL = ("content_hash", "source_repo")
_DEFAULTS = (("work_type", "mutex"), ("metadata", "{}"))
_FLAGS = ("ephemeral", "pinned", "is_template", "crystallizes", "no_history")
_RENAMED = {"timeout_ns": "timeout", "wisp": "ephemeral"}
#: Go's own spelling, which early releases stored: `2025-10-12 09:30:00.5 -0700 PDT m=+0.01`.
_GO_TIME = r"(\d{4}-\d\d-\d\d) (\d\d:\d\d:\d\d(?:\.\d+)?)(?: ?([+-]\d\d):?(\d\d)(?: .*)?)?"


def read_sqlite(path: str) -> tuple[list[Document], dict[str, str]]:
    """Works on a copy: opening the file itself could fold its log in, or leave files beside it."""
    with tempfile.TemporaryDirectory() as scratch:
        copy = os.path.join(scratch, "bd.db")
        try:
            shutil.copyfile(path, copy)
            for suffix in ("-wal", "-journal"):
                with suppress(FileNotFoundError):
                    shutil.copyfile(path + suffix, copy + suffix)
            with closing(sqlite3.connect(copy)) as db:
                db.text_factory = lambda data: data.decode(errors="replace")
                return _issues(db), _config(db)
        except (OSError, sqlite3.Error, KeyError) as error:
            raise FileError(
                f"it is not a database of bd's that can be read ({error})",
                "If bd can read it, run `bd export -o FILE`, and `git beads import FILE`.",
            ) from None


def _rows(db: sqlite3.Connection, table: str) -> list[Document]:
    """Every release has other columns, and some lack whole tables."""
    if not db.execute("SELECT 1 FROM sqlite_master WHERE name = ?", (table,)).fetchone():
        return []
    cursor = db.execute(f"SELECT * FROM {table}")
    names = [_RENAMED.get(column[0], column[0]) for column in cursor.description]
    return [
        {
            name: _value(name, value)
            for name, value in zip(names, row, strict=True)
            if (value or (value == 0 and name in ("priority", "estimated_minutes")))
            and name not in _INTERNAL
            and (name, value) not in _DEFAULTS
        }
        for row in cursor
    ]


def _value(name: str, value: Value) -> Value:
    if isinstance(value, bytes):
        value = value.decode(errors="replace")
    if name in _FLAGS:
        return True
    is_time = name.endswith(("_at", "_until", "_activity"))
    if is_time and (parts := re.fullmatch(_GO_TIME, str(value))):
        return f"{parts[1]}T{parts[2]}" + (f"{parts[3]}:{parts[4]}" if parts[3] else "Z")
    return value


def _issues(db: sqlite3.Connection) -> list[Document]:
    issues = {row["id"]: row for row in _rows(db, "issues")}
    for issue in issues.values():
        for name in issue.keys() & {"metadata", "waiters"}:
            with suppress(ValueError, TypeError):
                issue[name] = json.loads(issue[name])
    for table in ("labels", "dependencies", "comments"):
        for row in _rows(db, table):
            member = row.get("label") if table == "labels" else row
            issues.get(row["issue_id"], {}).setdefault(table, []).append(member)
    return list(issues.values())


def _config(db: sqlite3.Connection) -> dict[str, str]:
    return {str(row["key"]): str(row.get("value", "")) for row in _rows(db, "config")}


def read_dolt(program: str | None, folder: str, *, embedded: bool) -> tuple[bytes, dict[str, str]]:
    """Only bd can open its Dolt store. It is asked to write, push and export nothing by itself."""
    if program is None:
        raise FileError(
            "only bd can read it, and bd is not on PATH",
            "Put it there; or run `bd export --all -o FILE` and `git beads import FILE`.",
        )
    if not embedded:
        return _export(program, folder)
    # Even to read, bd leaves files in its folder, and upgrades a store that an older bd wrote.
    with tempfile.TemporaryDirectory() as scratch:
        copy = os.path.join(scratch, ".beads")
        try:
            shutil.copytree(os.path.join(folder, EMBEDDED), os.path.join(copy, EMBEDDED))
            for name in ("metadata.json", "config.yaml", ".local_version"):
                with suppress(FileNotFoundError):
                    shutil.copy(os.path.join(folder, name), copy)
        except OSError as error:
            raise FileError(f"it cannot be copied ({error})", "Make room in TMPDIR.") from None
        return _export(program, copy)


def _export(program: str, folder: str) -> tuple[bytes, dict[str, str]]:
    try:
        export = _ask(program, folder, "export", "--all")
    except FileError as error:
        if "unknown flag: --all" not in error.message:
            raise
        export = _ask(program, folder, "export")
    try:
        config = json.loads(_ask(program, folder, "config", "list", "--json"))
        return export, {key: value for key, value in config.items() if isinstance(value, str)}
    except (ValueError, AttributeError):
        raise FileError("`bd config list --json` printed no settings", "Upgrade bd.") from None


def _ask(program: str, folder: str, *words: str) -> bytes:
    quiet = {"BD_EXPORT_AUTO": "false", "BD_BACKUP_ENABLED": "false", "BD_JSON_ENVELOPE": "0"}
    # Files, not pipes: a server that bd starts would hold a pipe open.
    with tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as err:
        try:
            done = subprocess.run(
                [program, "--readonly", "--sandbox", *words],
                cwd=os.path.dirname(folder),
                env=os.environ | quiet | {"BEADS_DIR": folder},
                stdin=subprocess.DEVNULL,
                stdout=out,
                stderr=err,
                timeout=_DOLT_SECONDS,
            )
        except (OSError, subprocess.TimeoutExpired) as error:
            cause = str(error)
        else:
            out.seek(0)
            err.seek(0)
            if done.returncode == 0:
                return out.read()
            cause = err.read().decode(errors="replace").strip() or f"exit code {done.returncode}"
    raise FileError(
        f"`bd {words[0]}` failed: {one_line(cause.splitlines()[0], 300)}",
        "Mend that and run `git beads migrate`, or import what `bd export --all` gives.",
    )
