"""The pages about the agents: who is at work, what each did, and how their work is landing."""

from __future__ import annotations

from gitbeads.model import tries
from gitbeads.model.overlaps import pair_of
from gitbeads.model.schema import BOARD
from gitbeads.web.view import View


def sessions(view: View) -> str:
    found = [one for one in view.tracker.sessions() if not one["session"].startswith(BOARD)]
    found.sort(key=lambda session: not session["alive"])
    ended = view.tracker.tries()
    spent = tries.add_up(one.cost for one in ended)
    return view.render("sessions", sessions=found, tries=ended, spent=spent)


def overlaps(view: View) -> str:
    pairs = {pair_of(one): one for one in view.tracker.overlaps()}.values()
    return view.render("overlaps", pairs=sorted(pairs, key=lambda one: not one["conflicts"]))


def digest(view: View) -> str:
    return view.render("digest", agents=view.tracker.digest(view.query.get("since") or "yesterday"))


def landing(view: View) -> str:
    return view.render("landing", entries=view.tracker.landings(view.query.get("since") or "-7d"))
