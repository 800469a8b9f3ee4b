"""One JSON object, in any of the dialects of `bd`'s export, as the values of a record."""

from __future__ import annotations

import marshal
import re
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from functools import partial
from sys import intern
from unicodedata import normalize

from gitbeads.errors import InvalidInput, LimitExceeded
from gitbeads.formats import dates, jsonl, remembered
from gitbeads.formats.remembered import Memory
from gitbeads.formats.report import ImportReport
from gitbeads.model import ids, limits, links, schema, times
from gitbeads.model.fields import Field, Time
from gitbeads.model.schema import COMPOUNDS, DERIVED, FIELDS, PARENT
from gitbeads.model.types import Document, Uid, Value
from gitbeads.model.view import entry_id
from gitbeads.spool import Kept, Spool

_SPELLINGS = {"tags": "labels", "type": "issue_type"}
_KNOWN = frozenset(
    (*FIELDS, *DERIVED, *_SPELLINGS, "labels", "dependencies", "depends_on", "comments", "attempts")
).union(("metadata", "_uid", "_type"), *(names.values() for names in COMPOUNDS.values()))
#: Plans are made in the reader's zone. Other times must mean the same to every importer.
_LOCAL_TIMES = ("due_at", "defer_until")
DEFAULTS = {name: spec.default for name, spec in FIELDS.items() if spec.default is not None}
_REPEATED = frozenset(("status", "issue_type", "assignee", "owner", "created_by"))
_PLACEHOLDER_TITLES = ("", "[deleted]", "(deleted)")


@dataclass(frozen=True)
class Source:
    #: The id of a plan's epic; "" for a checklist.
    epic: str
    title: str
    #: That of its file, or of its folder where all of a tool's plans have one file name.
    name: str = ""


@dataclass(slots=True)
class Incoming:
    """An issue from a file. `values` is by register key, and lacks only the edges."""

    line: int
    name: str
    uid: Uid | None = None
    time: int = 0
    values: Document = field(default_factory=dict)
    #: (type, target's id, the rest)
    edges: list[tuple[str, str, Document]] = field(default_factory=list)
    #: For a source that has only some fields: the keys, and the starts of keys, that it speaks
    #: for even where it leaves them out. None for a whole record.
    covers: frozenset[str] | None = None
    #: Other uids that it may have had: when more or fewer rows shared its title; and for a task of
    #: a plan, as an item of a checklist or to an earlier release.
    twins: tuple[Uid, ...] = ()
    former: tuple[Uid, ...] = ()
    #: The plan or the checklist that it is a part of.
    plan: Source | None = None
    #: Whether a merge had taken it past the limit of size, in the store that exported it.
    is_oversized: bool = False
    #: The register of its summary, which is in a record of its own.
    summary: Document | None = None
    _spool: Spool | None = None
    _kept: Kept = b""

    def stow(self, spool: Spool) -> None:
        """Move `values` out of memory. From now on, only `whole()` has them."""
        self._spool, self._kept = spool, spool.put(marshal.dumps(self.values))
        del self.values

    def whole(self) -> Incoming:
        if self._spool is None:
            return self
        return replace(self, values=marshal.loads(self._spool.get(self._kept)), _spool=None)


Coverage = Callable[[Document], frozenset[str]]


def is_known(key: str) -> bool:
    return key in _KNOWN


def unknown_keys(raw: Document) -> list[str]:
    return [key for key in raw if raw[key] is not None and not is_known(_known_spelling(key, raw))]


def plain(text: str) -> str:
    """Text without the differences that do not show."""
    return " ".join(normalize("NFKC", text).split())


def identity_of(prefix: str, *words: str) -> Document:
    """An id and a uid for an issue that came without. The same words give the same issue."""
    uid = ids.derive_uid("listed", *map(plain, words))
    # Longer than a new issue's, since it cannot be drawn again if it is taken.
    return {"id": f"{prefix}-{ids.suffix(uid, 1_000_000)}", "_uid": uid}


class Identities:
    """For rows without ids, each known by some words. Those that share them go by their texts."""

    def __init__(self, prefix: str, keys: Iterable[object]) -> None:
        self._prefix = prefix
        self._totals = Counter(keys)
        self._seen: Counter[object] = Counter()

    def next(self, key: object, words: tuple[str, ...], text: str) -> Document:
        """`key` is one of those given, and is the same for rows with the same `words`."""
        text = plain(text)
        place, repeat = self._seen[key], self._seen[key, text]
        self._seen.update((key, (key, text)))
        by_text = identity_of(self._prefix, *words, "text", text, str(repeat))
        if self._totals[key] == 1:
            return identity_of(self._prefix, *words, "0") | {"_twins": (by_text["_uid"],)}
        places = {0, *range(max(0, place - 3), place + 4)}
        twins = (identity_of(self._prefix, *words, str(n))["_uid"] for n in sorted(places))
        return by_text | {"_twins": tuple(twins)}


def is_placeholder(values: Document) -> bool:
    """Whether this is a tombstone that says nothing of the issue but that it was deleted."""
    return "deleted" in values and str(values.get("title", "")).lower() in _PLACEHOLDER_TITLES


def read(line: int, raw: Document, notice: Callable[[str], None]) -> Incoming | Memory:
    """Raises InvalidInput or LimitExceeded if the object cannot be imported at all."""
    given = {_known_spelling(key, raw): value for key, value in raw.items() if value is not None}
    kind = str(given.pop("_type", "issue")).lower()
    if kind == "memory":
        return remembered.read(line, given)
    if kind != "issue":
        raise InvalidInput(f"records of type {kind!r:.40} are not known")
    return _IssueReader(line, given, notice).read()


def _known_spelling(key: str, raw: Document) -> str:
    if key in _KNOWN:
        return key
    plain = re.sub(r"(?<=[a-z])(?=[A-Z])|[ -]", "_", key.strip()).lower()
    return plain if plain in _KNOWN and plain not in raw else key


def _github_key(entry: Value) -> str:
    """A comment from GitHub can be edited there, so its id, not its text, says which it is."""
    if not isinstance(entry, dict) or entry.get("github_id") is None:
        return ""
    return key if re.fullmatch("[0-9a-f]{16}", key := str(entry.get("id"))) else ""


class _IssueReader:
    """Takes what it understands out of `given`. The rest is carried along as it is."""

    def __init__(
        self,
        line: int,
        given: Document,
        notice: Callable[[str], None],
        covers: frozenset[str] | None = None,
    ) -> None:
        name = FIELDS["id"].parse(given.pop("id", None))
        if not name:
            raise InvalidInput("it has no id")
        self._given = given
        self._notice = notice
        self._issue = Incoming(line, ids.check_name(name), covers=covers)
        self._values = self._issue.values

    def read(self) -> Incoming:
        given, values, issue = self._given, self._values, self._issue
        if ids.is_uid(uid := given.pop("_uid", None)):
            issue.uid = Uid(uid)
        if isinstance(given.get("_twins"), tuple):  # which no file can hold
            issue.twins = given.pop("_twins")
        if "issue_type" not in given and isinstance(given.get("type"), str):
            given["issue_type"] = given.pop("type")
        if issue.covers is None:
            given.setdefault("priority", 0)  # bd once left a priority of zero out
        for name in [name for name in given if name in FIELDS]:
            self._field(FIELDS[name], given.pop(name))
        if issue.covers is None:
            for name, default in DEFAULTS.items():
                values.setdefault(name, default)
        self._state()
        if not values.get("title", "").strip() and "deleted" not in values:
            raise InvalidInput("it has no title")
        self._labels()
        self._edges()
        self._entries("comments", "comment")
        self._entries("attempts", "attempt")
        self._metadata()
        self._links()
        self._summary()
        issue.is_oversized = given.pop("_oversized", None) is True
        if isinstance(handoff := given.pop("_handoff", None), dict):
            values["handoff"] = {name: str(handoff.get(name, "")) for name in ("to", "note")}
        if "blocked_by" in given and "blocked_by_count" not in given:
            issue.edges += [("blocks", name, {}) for name in self._names("blocked_by")]
        values |= {f"extra/{key}": value for key, value in given.items() if key not in DERIVED}
        for key, value in values.items():
            if type(value) is not str or len(value) > limits.VALUE_BYTES or not value.isascii():
                limits.check_value(key.removeprefix("extra/")[:60], value)
        for _, _, detail in issue.edges:
            limits.check_value("an edge", detail)
        return issue

    def _set_aside(self, name: str, raw: Value, cause: str) -> None:
        self._values[f"extra/original_{name}"] = raw
        self._notice(f"{cause}; kept as original_{name}")

    def _field(self, spec: Field, raw: Value) -> None:
        try:
            if isinstance(spec, Time):
                value = self._time(spec.name, raw)
            else:
                value = spec.parse(raw)
                if spec.name == "title" and value and isinstance(raw, str):
                    value = limits.check_length("the title", raw, 2 * limits.LINE_CHARS)
        except InvalidInput as error:
            instead = "" if spec.default is None else f", so {spec.default} is used"
            self._set_aside(spec.name, raw, error.message + instead)
            return
        if value is not None:
            # Most issues repeat a few words, and those that are not stowed all stay in memory.
            self._values[spec.name] = intern(value) if spec.name in _REPEATED else value

    def _time(self, name: str, raw: Value) -> str | None:
        if raw is None or raw == "":
            return None
        if type(raw) in (int, float) and 1e8 < raw < 1e14:  # seconds or milliseconds since 1970
            return times.format_utc(int(raw * (times.SECOND if raw < 1e11 else 1000)))
        local = name in _LOCAL_TIMES
        try:
            day = dates.to_iso(str(raw)) if name == "due_at" else ""
            if re.fullmatch(r"(?a)\d{4}-\d\d-\d\d", day):
                return times.parse_deadline(day)
            return times.normalize(str(raw), local=local)
        except InvalidInput:
            pass
        try:
            return times.normalize(dates.to_iso(str(raw)), local=local)
        except InvalidInput as error:
            raise InvalidInput(f"{name}: {error.message}") from None

    def _state(self) -> None:
        """Split bd's one status into ours: the working status, `closed` and `deleted`."""
        values = self._values
        word = values.pop("status", "")
        status = schema.status_name(word)
        if status == "tombstone":
            values["deleted"] = self._compound("deleted")
        if status == "closed" or (status == "tombstone" and self._given.get("closed_at")):
            values["closed"] = self._compound("closed")
            if word in ("cancelled", "canceled", "wontfix"):
                values["closed"].setdefault("reason", word)
        if status not in ("closed", "tombstone", ""):
            values["status"] = status

        last = values.get("closed", {}).get("at") or values.get("created_at")
        if updated := values.get("updated_at") or values.get("deleted", {}).get("at") or last:
            values["updated_at"] = updated
            for register in COMPOUNDS.keys() & values.keys():
                if self._issue.covers is None:
                    values[register].setdefault("at", updated)
        moments = (updated, values.get("deleted", {}).get("at"))
        self._issue.time = max(0, *(times.instant(moment) or 0 for moment in moments))

    def _compound(self, register: str) -> Document:
        members = {}
        for member, name in COMPOUNDS[register].items():
            raw = self._given.pop(name, None)
            try:
                if raw and (value := self._time(name, raw) if member == "at" else str(raw)):
                    members[member] = value
            except InvalidInput as error:
                self._set_aside(name, raw, error.message)
        return members

    def _list(self, name: str) -> list[Value]:
        raw = self._given.pop(name, [])
        items = raw.split(",") if isinstance(raw, str) else raw if isinstance(raw, list) else [raw]
        return [item for item in items if item is not None and item != ""]

    def _names(self, name: str) -> list[str]:
        if name not in self._given:
            return []
        items = [
            item.get("name", item) if isinstance(item, dict) else item for item in self._list(name)
        ]
        if odd := [item for item in items if type(item) not in (str, int)]:
            self._set_aside(name, odd, f"some of {name} are not text")
        return [word for item in items if type(item) in (str, int) and (word := str(item).strip())]

    def _labels(self) -> None:
        for label in self._names("labels") + self._names("tags"):
            self._values[schema.label_key(label)] = True

    def _edges(self) -> None:
        edges = self._issue.edges
        odd = []
        for item in self._list("dependencies"):
            edge = (
                {k: v for k, v in item.items() if v is not None}
                if isinstance(item, dict)
                else {"id": item}
            )
            kind = edge.pop("type", None) or edge.get("dependency_type") or "blocks"
            target = edge.pop("depends_on_id", None) or edge.get("id")
            if type(target) not in (str, int) or not str(target).strip():
                odd.append(item)
                continue
            # `show` describes the issue at the far end, which is no part of the edge.
            skipped = (
                "issue_id",
                "id",
                *(FIELDS if "dependency_type" in edge else ()),
                "dependency_type",
            )
            detail = {key: value for key, value in edge.items() if key not in skipped}
            edges.append((schema.edge_type(str(kind)), str(target).strip(), detail))
        if odd:
            self._set_aside("dependencies", odd, "some dependencies name no issue")
        edges += [("blocks", name, {}) for name in self._names("depends_on")]
        if all(edge[0] != PARENT for edge in edges):
            edges += [(PARENT, name, {}) for name in self._names("parent")]

    def _entries(self, name: str, group: str) -> None:
        if not (raw := self._given.pop(name, None)):
            return
        seen: Counter[str] = Counter()
        odd = []
        items = raw if isinstance(raw, list) else [raw]
        reserved = set(map(_github_key, items))
        for item in items:
            entry = {"text": item} if isinstance(item, str) else item
            if isinstance(entry, dict) and "text" not in entry and "body" in entry:
                entry = {"text" if key == "body" else key: value for key, value in entry.items()}
            if not isinstance(entry, dict) or not isinstance(entry.get("text"), str):
                odd.append(item)
                continue
            entry = {k: v for k, v in entry.items() if v is not None and k != "issue_id"}
            first = entry_id(entry)
            key = entry_id(entry, seen[first]) if seen[first] else first
            seen[first] += 1
            if own := _github_key(entry):
                key = own
            while not own and key in reserved:
                key = entry_id(entry, seen[first])
                seen[first] += 1
            if entry.get("id") == key:
                del entry["id"]
            self._values[f"{group}/{key}"] = entry
        if odd:
            self._set_aside(name, odd, f"some {name} have no text")

    def _links(self) -> None:
        commits, former = (self._given.pop(name, None) for name in ("commits", "former_ids"))
        for commit in commits if isinstance(commits, list) else ():
            if isinstance(commit, dict) and ids.is_oid(commit.get("sha")):
                removed = {"removed": True} if commit.get("removed") else {}
                self._values[links.COMMIT + commit["sha"]] = links.facts_of(commit) | removed
        for name, until in former.items() if isinstance(former, dict) else ():
            if times.instant(until) is not None:
                self._values[links.FORMER_ID + ids.check_name(name)] = until

    def _summary(self) -> None:
        given = self._given.pop("compaction", None)
        if isinstance(given, dict) and "basis" in given:
            held = {name: str(given.get(name, "")) for name in ("source", "at", "basis")}
            self._issue.summary = {"text": str(given.get("summary", ""))} | held
            limits.check_value("the summary", self._issue.summary)

    def _metadata(self) -> None:
        metadata = self._given.pop("metadata", None)
        if isinstance(metadata, dict):
            self._values |= {f"metadata/{k}": v for k, v in metadata.items() if v is not None}
            # A register cannot hold a null, so members that are null stay together.
            metadata = {k: v for k, v in metadata.items() if v is None} or (
                None if metadata else {}
            )
        if metadata is not None:
            self._values["metadata"] = metadata


def read_file(data: bytes, report: ImportReport) -> list[Incoming | Memory]:
    """Everything that can be imported from a JSONL export. The rest goes into `report`."""
    return read_all(jsonl.read_objects(data, report), report)


def read_all(
    objects: Iterable[tuple[int, Document]], report: ImportReport, spool: Spool | None = None
) -> list[Incoming | Memory]:
    """With a `spool`, the issues are stowed in it."""
    found = []
    for line, raw in objects:
        name = raw["id"][:80] if isinstance(raw.get("id"), str) else None
        try:
            found.append(item := read(line, raw, partial(report.notice, line, id=name)))
            if spool and isinstance(item, Incoming):
                item.stow(spool)
        except (InvalidInput, LimitExceeded) as error:
            report.error(line, error.message, name)
    return found


def read_parts(
    objects: Iterable[tuple[int, Document]], report: ImportReport, covers: Coverage
) -> list[Incoming]:
    """Issues from a source that has only some of the fields, and says nothing of the rest."""
    found = []
    for line, raw in objects:
        name, covered = str(raw["id"])[:80], covers(raw)
        given = {key: value for key, value in raw.items() if value is not None}
        try:
            notice = partial(report.notice, line, id=name)
            found.append(_IssueReader(line, given, notice, covered).read())
        except (InvalidInput, LimitExceeded) as error:
            report.error(line, error.message, name)
    return found
