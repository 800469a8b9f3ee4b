"""Questions and their answers. One in a checkpoint becomes an issue when it is answered."""

from __future__ import annotations

from gitbeads.engine.transaction import Transaction
from gitbeads.engine.workspace import Workspace
from gitbeads.errors import AmbiguousId, NotFound
from gitbeads.index import requests
from gitbeads.issues.edit import Edit
from gitbeads.model import attention, limits
from gitbeads.model.shapes import Request
from gitbeads.model.text import one_line
from gitbeads.model.types import Uid
from gitbeads.steering import asking
from gitbeads.steering.noted import in_checkpoints

#: So much of an issue with the label `human` is kept as the question that was answered.
_QUOTED = 4000


def ask(
    transaction: Transaction, typed: str, text: str, to: str | None, blocking: bool, key: str | None
) -> Request:
    about = asking.shared(transaction, typed)
    keyed = asking.keyed("question", about, key)
    details = {"blocking": blocking}
    question = asking.make(
        transaction, "question", about, text, details, to=to, blocking=blocking, keyed=keyed
    )
    about.save(f"Ask about {about.name}: {text}")
    return asking.current(question)


def answer(space: Workspace, typed: str, text: str) -> Request:
    """`typed` is a question, or an issue that has one open or that has the label `human`."""
    limits.check_text("the answer", text)

    def work(transaction: Transaction) -> Request:
        noted = in_checkpoints(space, transaction.db)
        if not (found := [one for one in noted if one["id"] == typed]):
            edit = Edit.of(transaction, typed)
            found = asking.pending(edit, "question")
            found += [one for one in noted if one["issue_id"] == edit.name]
            is_labelled = edit.draft.get(attention.HUMAN_KEY) and edit.status != "closed"
            if is_labelled and not edit.is_request:
                found = [one for one in found if one["to"] in ("", space.actor)]
                found = found or [_of_label(asking.share(edit))]
        if not found:
            raise NotFound(f"{typed} has no open question", "Sync, and see `git beads inbox`.")
        if len(found) > 1:
            listed = "".join(f"\n  {one['id']} {one_line(one['text'], 70)}" for one in found)
            raise AmbiguousId(f"{typed} has several open questions:{listed}", "Name one by its id.")
        question = found[0] if found[0] not in noted else _filed(transaction, found[0])
        asking.finish(transaction, question, text)
        about = requests.subject(transaction.db, question["uid"])
        if about and attention.failures((edit := asking.shared(transaction, about)).draft.record):
            edit.add_entry("comment", f"Answered: {text}")  # which lets it be tried again
            edit.save(f"Comment on {edit.name}")
        return asking.current(Edit.of(transaction, question["uid"]))

    return space.write(work)


def _of_label(edit: Edit) -> Request:
    """The label gives way to a question. Its issue stays open, for whoever acts on the answer."""
    asker = edit.draft.record[attention.HUMAN_KEY][1]
    text = f"{edit.draft.get('title')}\n\n{edit.draft.get('description') or ''}".strip()
    edit.set_label(attention.HUMAN, False)
    question = asking.make(edit.transaction, "question", edit, text[:_QUOTED], {}, blocking=False)
    edit.save(f"Answer {edit.name}")
    return asking.as_asked_by(question, asker)


def _filed(transaction: Transaction, noted: Request) -> Request:
    about = asking.shared(transaction, noted["issue_id"]) if noted["issue_id"] else None
    uid = Uid(noted["uid"])
    asking.make(transaction, "question", about, noted["text"], {}, blocking=False, keyed=uid)
    return asking.as_asked_by(asking.shared(transaction, uid), noted["by"])
