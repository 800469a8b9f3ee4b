"""The table of moves: what may happen to a piece of work, what that needs, and what it does.

`engine/lifecycle/work.py` applies it, for every route. docs/lifecycle.md shows it.
"""

from typing import NamedTuple

#: The states, each with how a message says it.
STATES = {
    "open": "is open",
    "on hold": "is on hold",
    "working": "is in progress",
    "review": "is done, and waits for its review",
    "merging": "is done, and waits for its merge",
    "closed": "is closed",
    "deleted": "is deleted",
}
_UNDONE = ("open", "on hold", "working")
DONE = ("review", "merging")
_UNFINISHED = (*_UNDONE, *DONE)
_LIVE = (*_UNFINISHED, "closed")


class Move(NamedTuple):
    #: The states that it can be made from.
    start: tuple[str, ...]
    #: The state that it leads to; "" if that stays.
    end: str = ""
    #: The states that it can be made from by force; and those in which it does nothing.
    forced: tuple[str, ...] = ()
    idle: tuple[str, ...] = ()
    #: `free`: no other session's claim is live. `check` and `review`: the proof, where required.
    needs: tuple[str, ...] = ()
    #: `ends` or `stays`.
    claim: str = "ends"
    #: `stays`; `goes`; `holder goes`, which spares one that somebody else chose; `the actor`; or
    #: `the actor, if none`. A move that names the `receiver` sets it afterwards.
    assignee: str = "stays"
    #: Which of its open requests end: `none`, `all`, or the `review` and the wait for its merge.
    requests: str = "review"


_PROOF = ("check", "review")
MOVES = {
    "claim": Move(_UNDONE, "working", DONE, needs=("free",), claim="stays", assignee="the actor"),
    "start": Move(_UNDONE, "working", idle=DONE, claim="stays"),
    "release": Move(
        ("open", "working"), "open", DONE, ("on hold", *DONE, "closed"), ("free",), assignee="goes"
    ),
    "put back": Move(_UNFINISHED, "open", assignee="holder goes"),
    "hold": Move(_UNFINISHED, "on hold", assignee="holder goes"),
    "hand off": Move(_UNFINISHED, "open", assignee="receiver"),
    "ask": Move(_UNFINISHED, claim="stays", requests="none"),
    "request review": Move(_UNFINISHED, "review", needs=("check",), assignee="the actor, if none"),
    "approve": Move(DONE, "merging"),
    "reject": Move((*DONE, "closed"), "open", assignee="receiver"),
    "close when merged": Move(
        (*_UNDONE, "merging"),
        "merging",
        idle=("review", "closed"),
        needs=_PROOF,
        assignee="the actor, if none",
    ),
    "land": Move(("merging",), "closed", needs=_PROOF, requests="all"),
    "close": Move(_UNFINISHED, "closed", idle=("closed",), needs=_PROOF, requests="all"),
    "drop": Move(_UNFINISHED, "closed", idle=("closed",), requests="all"),
    "reopen": Move(_LIVE, "open", assignee="holder goes"),
    "delete": Move(_LIVE, "deleted", requests="all"),
    "restore": Move(("deleted",), idle=_LIVE, claim="stays", requests="none"),
}
