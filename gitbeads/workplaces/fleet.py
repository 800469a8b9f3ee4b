"""Who holds what, whether they are still there, and what a run's tries have cost."""

from __future__ import annotations

from dataclasses import dataclass

from gitbeads.engine import at_time
from gitbeads.engine.workspace import Workspace
from gitbeads.git.objects import Objects
from gitbeads.index import statistics
from gitbeads.index.database import Database
from gitbeads.index.queries import Selection
from gitbeads.issues import board
from gitbeads.issues.board import Card
from gitbeads.model import times, tries
from gitbeads.model.shapes import Claim, Cost, Totals
from gitbeads.sessions import deaths
from gitbeads.store import layout, trees


@dataclass
class Holding:
    """An issue that is claimed."""

    card: Card
    claim: Claim
    #: Why its holder is known to be gone: `lapsed`, `died` or `ended`. Otherwise "".
    gone: str
    #: Which try this is, if a run holds it; otherwise 0.
    number: int
    #: Of its tries that have ended.
    cost: Totals


@dataclass
class Try:
    """One that has ended."""

    issue_id: str
    actor: str
    outcome: str
    cost: Cost


def holdings(space: Workspace) -> list[Holding]:
    """Those whose holder is gone come first."""

    def work(db: Database) -> list[Holding]:
        if not (rows := Selection(db).worked_on().rows("oldest")):
            return []
        found, main = [], space.tips().get(layout.MAIN)
        with Objects(space.repo) as objects:
            dead = {id: how for id, (how, _) in deaths.of_holders(space, db).items()}
            tree = at_time.tree_at(objects, space.at or main, main) if main else None
            for card in board.cards(db, rows):
                if not (claim := card.issue.claim):
                    continue
                is_lapsed = (times.instant(claim["until"]) or 0) <= db.now()
                gone = "lapsed" if is_lapsed else dead.get(card.issue.id, "")
                number = 0
                if claim["session"].startswith(tries.SESSION):
                    path = layout.record_path(layout.ISSUES, card.issue.uid)
                    number = len(tries.counted(trees.read(objects, tree, path))) + 1
                found.append(Holding(card, claim, gone, number, tries.spent(card.issue.attempts)))
        return sorted(found, key=lambda one: not one.gone)

    return space.read(work)


def ended_tries(space: Workspace, since: str) -> list[Try]:
    """The latest first."""
    start = at_time.moment(space.repo, since) * times.SECOND
    found = space.read(lambda db: statistics.tries(db, start, times.NEVER))
    return [
        Try(name, actor, str(facts.get("outcome")), tries.cost_of(facts))
        for _, name, actor, facts in found[::-1]
        if facts.get("outcome") != tries.GIVEN_UP
    ]
