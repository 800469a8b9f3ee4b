"""Importing a plan again. Its file has no date, but has the say in all that nobody changed here."""

from __future__ import annotations

from gitbeads.engine.transaction import Transaction
from gitbeads.formats.dialects import Incoming, Source
from gitbeads.formats.matching import Matcher
from gitbeads.formats.plans import doubts
from gitbeads.formats.plans.earlier import Earlier, Finder
from gitbeads.formats.plans.states import States
from gitbeads.formats.plans.steps import require_few_edges
from gitbeads.formats.plans.tasks import LEFT, RETURNED, is_deleted, is_dropped, is_open
from gitbeads.formats.report import ImportReport
from gitbeads.model import ids
from gitbeads.model.origins import PLAN, is_planned
from gitbeads.model.records import value_of, values
from gitbeads.model.schema import GIVING_WAY, PARENT, edge_key
from gitbeads.model.text import some
from gitbeads.model.types import Document, Record, Uid
from gitbeads.store.layout import ISSUES

#: What a plan can take away by leaving it out, but only if the plan gave it.
_SETS = ("dep/blocks/", "label/")


class Following:
    def __init__(
        self,
        transaction: Transaction,
        matcher: Matcher,
        report: ImportReport,
        *,
        overwrite: bool,
        unsure: str | None,
    ) -> None:
        self._transaction, self._matcher, self._report = transaction, matcher, report
        self._unsure = unsure
        self._states = States(transaction, report, overwrite)
        #: The type, the target and the target's id of the edges that each task is to have.
        self._edges: dict[Uid, list[tuple[str, Uid, str]]] = {}

    def place(self, plan: Source, rows: list[Incoming]) -> list[Incoming]:
        """Decide which issue each row of one plan is. Returns them under the ids of those."""
        found = Finder(self._transaction, plan, rows, doubts_are_new=self._unsure == "new").find()
        if not self._unsure:
            doubts.refuse_any(self._transaction, found, rows)
        self._hand_over(found)
        placed = [self._matcher.place_as(*pair) for pair in zip(rows, found.uids, strict=True)]
        tasks = dict(zip(found.uids, placed, strict=True))
        uids = {row.name: uid for row, uid in reversed([*zip(rows, found.uids, strict=True)])}
        for uid, row in tasks.items():
            ends = ((kind, uids.get(id) or self._named(id), id) for kind, id, _ in row.edges)
            self._edges[uid] = [
                (kind, end, tasks[end].name if end in tasks else id) for kind, end, id in ends
            ]
        self._note_who_left(found)
        self._name_the_rest(found)
        for uid, row in reversed(tasks.items()):
            self._states.settle(row, uid, next(iter(self._ends(uid, PARENT)), None))
        self._keep_order(tasks)
        waves = ([uids[id] for id in wave if id in uids] for wave in self._report.waves)
        named = ([tasks[uid].name for uid in wave if uid in self._states.open] for wave in waves)
        self._report.waves = [*filter(None, named)]
        return placed

    def edges(self, uid: Uid) -> Document:
        """The registers of a task's edges."""
        found = {}
        for kind, target, name in self._edges[uid]:
            heir = self._heir_of(target)
            if heir != target and not self._comes_after(heir, uid):
                target, name = heir, value_of(self._transaction.record(ISSUES, heir), "id") or name
            elif heir != target and kind != PARENT:
                continue
            found[edge_key(kind, target)] = {"id": name, "created_by": PLAN}
        return found

    def edits(
        self, uid: Uid, record: Record, wanted: Document, changes: Document
    ) -> tuple[Document, Document]:
        """Of the `changes` that make a record as `wanted`: all that count, and those to take."""
        planned = {key for key in record if is_planned(record, key) or key == "deleted"}
        meant = {
            key: value
            for key, value in changes.items()
            if key != "closed" and (value is not None or not key.startswith(_SETS))
        }
        held = (key for key in planned if key.startswith(_SETS) and value_of(record, key))
        meant |= dict.fromkeys(key for key in held if key not in wanted)
        is_put_back = wanted.keys().isdisjoint(("status", "closed")) and "status" in planned
        if is_put_back and value_of(record, "status") == "in_progress":
            meant["status"] = "open"
        if any(key.startswith("note/") for key in values(record)):
            planned.discard("notes")
        planned.update(key for key in meant if key.startswith("dep/") and key not in record)
        state = {"closed": self._states.changes[uid]} if uid in self._states.changes else {}
        taken = {key: meant[key] for key in meant.keys() & planned} | state
        if is_deleted(record):  # so that it has its place, should it be restored
            taken = {key: value for key, value in taken.items() if key.startswith("dep/")}
        return meant | state, taken

    def _named(self, name: str) -> Uid:
        return next(iter(self._matcher.meant(name)), ids.uid_for_name(name))

    def _ends(self, uid: Uid, kind: str) -> list[Uid]:
        return [target for its_kind, target, _ in self._edges.get(uid, ()) if its_kind == kind]

    def _comes_after(self, later: Uid, task: Uid) -> bool:
        seen, line = {later}, [later]
        for one in line:
            ends = {target for _, target, _ in self._edges.get(one, ())} - seen
            seen |= ends
            line += ends
        return task in seen

    def _heir_of(self, uid: Uid) -> Uid:
        """The issue that has its work: itself, unless it was closed as a duplicate."""
        line = [uid]
        for one in line:
            if is_dropped(task := values(self._transaction.record(ISSUES, one))):
                kept = (other for kind in GIVING_WAY for other in _stored_ends(task, kind))
                line += [other for other in kept if other not in line][:1]
        return line[-1]

    def _hand_over(self, found: Earlier) -> None:
        """A task that was closed as the duplicate of one that had left the file stands for that."""
        spare = {*found.made} - {*found.uids}
        for place, uid in enumerate(found.uids):
            if uid in found.records and (heir := self._heir_of(uid)) in spare:
                record = found.records[heir]
                has_left = value_of(record, LEFT) and is_open(values(record))
                if has_left and record[LEFT][0] < found.records[uid]["closed"][0]:
                    found.uids[place] = heir
                    spare.remove(heir)

    def _note_who_left(self, found: Earlier) -> None:
        """So that the next copy is compared with this one, and not with all that there ever was."""
        for uid in found.made:
            draft = self._transaction.draft(ISSUES, uid)
            draft.actor = PLAN
            if draft.get(LEFT) and uid in self._edges:
                draft.set(RETURNED, True)
            draft.set(LEFT, None if uid in self._edges else True)
            self._transaction.save(ISSUES, uid, draft)

    def _name_the_rest(self, found: Earlier) -> None:
        """The unfinished work that came from the file, or is under its tasks, and is not in it."""
        epics = (values(self._transaction.record(ISSUES, uid)) for uid in found.emptied)
        left, made = [epic["id"] for epic in epics if is_open(epic)], {*found.made}
        for uid, record in found.records.items():
            task = values(record)
            if uid not in self._edges and is_open(task):
                left += [task["id"]] if uid in made else []
                for parent in _stored_ends(task, PARENT):
                    self._states.unseen[parent].append(task["id"])
        if left:
            message = f"these are no longer in the plan, and were left open: {some(sorted(left))}"
            self._report.notice(None, f"{message}. `close --not-planned` drops them")
        if found.old_path:
            self._report.notice(None, f"this is taken as the file that was at {found.old_path}")
        if found.namesakes:
            self._report.notice(
                None,
                f"this is taken as a new plan, though it repeats {some(found.namesakes)}. If it is "
                "their plan, `undo`, and import it with its old title and no copy at its old path",
            )
        before = (values(self._transaction.record(ISSUES, uid)) for uid in found.replaced)
        work = (task for task in before if is_open(task) and task.get("issue_type") != "epic")
        if left := sorted(task["id"] for task in work):
            message = "this is taken as a new plan. Of the one that the file held before,"
            self._report.notice(None, f"{message} these stay open: {some(left)}")

    def _keep_order(self, tasks: dict[Uid, Incoming]) -> None:
        """One that was dropped, or closed here, does not stand for the undone ones before it."""
        #: For each task: the unfinished ones that it, or a phase that it is in, comes after.
        behind: dict[Uid, set[Uid]] = {}
        unfinished, added = self._states.open, 0
        for uid in tasks:
            needs = self._ends(uid, "blocks")
            skipped = (n for n in needs if n in behind and not _is_ticked(tasks[n]))
            passed = {one for need in skipped if need not in unfinished for one in behind[need]}
            behind[uid] = passed | unfinished.intersection(needs)
            inherited = {uid}
            for parent in self._ends(uid, PARENT):
                behind[uid].update(behind.get(parent, ()))
                # A phase that is closed no longer holds back what is under it.
                (inherited if parent in unfinished else passed).update(behind.get(parent, ()))
            if uid in unfinished:
                passed -= inherited
                self._edges[uid] += [("blocks", one, tasks[one].name) for one in sorted(passed)]
            require_few_edges(added := added + len(passed), len(tasks))


def _is_ticked(row: Incoming) -> bool:
    return "closed" in row.values and not is_dropped(row.values)


def _stored_ends(task: Document, kind: str) -> list[Uid]:
    return [Uid(key.rpartition("/")[2]) for key in sorted(task) if key.startswith(f"dep/{kind}/")]
