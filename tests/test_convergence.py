"""Several clones with skewed clocks, random edits and random syncs, against a plain model."""

import shutil
import tempfile
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, rule
from support import World, edge, record, sync

from gitbeads.errors import AlreadyExists, AmbiguousId, DependencyCycle, NotFound
from gitbeads.model import times

NAMES = [f"x-{letter}" for letter in "abcdef"]
SKEWS = (0, 365 * times.DAY, -365 * times.DAY)
clones = st.integers(0, len(SKEWS) - 1)
names = st.sampled_from(NAMES)
kinds = st.sampled_from(["blocks", "parent-child", "parent-child", "waits-for", "related"])


def answers(api):
    lists = (
        api.ready(),
        api.blocked(),
        api.search("title"),
        api.search("said"),
        api.issues(all=True),
    )
    return api.export_text(), [list(found) for found in lists], api.cycles()


def ready_by_the_rule(issues):
    """The rule of readiness, written as plainly as it can be."""
    by_id = {issue.id: issue for issue in issues}
    active = {i.id for i in issues if i.status not in ("closed", "pinned")}

    def targets(id, kind):
        return {e["depends_on_id"] for e in by_id[id].dependencies if e["type"] == kind} & set(
            by_id
        )

    def held(id, seen=()):
        issue = by_id[id]
        return (
            id in active
            and id not in seen
            and (
                issue.status in ("blocked", "deferred")
                or bool(issue.defer_until)
                or bool(targets(id, "blocks") & active)
                or any(
                    targets(other, "parent-child") & targets(id, "waits-for") for other in active
                )
                or any(held(parent, (*seen, id)) for parent in targets(id, "parent-child"))
            )
        )

    return {issue.id for issue in issues if issue.status == "open" and not held(issue.id)}


class Fleet(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.folder = tempfile.mkdtemp()
        world = World(Path(self.folder))
        remote = world.bare()
        self.clones = [world.clone(remote, f"c{n}") for n in range(len(SKEWS))]
        for clone in self.clones:
            clone.load(*(record(name) for name in NAMES[:-1]))
        self.comments = []

    def act(self, n, change):
        real = times.now
        times.now = lambda: real() + SKEWS[n]
        try:
            with suppress(AlreadyExists, AmbiguousId, DependencyCycle, NotFound):
                change(self.clones[n].api)
        finally:
            times.now = real
        self.check_readiness(self.clones[n].api)

    def check_readiness(self, api):
        issues = api.issues(all=True)
        if len({issue.id for issue in issues}) == len(issues):
            assert {issue.id for issue in api.ready()} == ready_by_the_rule(issues)

    @rule(n=clones, blocker=names)
    def create(self, n, blocker):
        self.act(n, lambda api: api.create("Title", id=NAMES[-1], blocked_by=blocker))

    @rule(
        n=clones,
        id=names,
        priority=st.integers(0, 4),
        defer=st.sampled_from(["", "", "2099-01-01"]),
    )
    def update(self, n, id, priority, defer):
        def change(api):
            assert api.update(id, priority=priority, defer_until=defer).priority == priority

        self.act(n, change)

    @rule(
        n=clones,
        id=names,
        status=st.sampled_from(["open", "closed", "blocked", "deferred", "pinned"]),
    )
    def set_status(self, n, id, status):
        self.act(n, lambda api: api.update(id, status=status))

    @rule(n=clones, id=names, restore=st.booleans())
    def delete(self, n, id, restore):
        self.act(n, lambda api: (api.restore if restore else api.delete)(id))

    @rule(n=clones, id=names, other=names, kind=kinds)
    def link(self, n, id, other, kind):
        self.act(n, lambda api: api.add_dependency(id, other, kind, allow_missing=True))

    @rule(n=clones, id=names, other=names)
    def unlink(self, n, id, other):
        self.act(n, lambda api: api.remove_dependency(id, other))

    @rule(n=clones, id=names, new=st.sampled_from([NAMES[-1], "x-renamed"]))
    def rename(self, n, id, new):
        self.act(n, lambda api: api.update(id, new_id=new))

    @rule(n=clones, id=names)
    def comment(self, n, id):
        self.act(n, lambda api: self.comments.append(api.comment(id, "said")["id"]))

    @rule(
        n=clones,
        id=names,
        day=st.integers(1, 9),
        edges=st.lists(st.builds(edge, names, kinds), max_size=3),
    )
    def load(self, n, id, day, edges):
        self.act(n, lambda _: self.clones[n].load(record(id, day, dependencies=edges)))

    @rule(n=clones, plain_fetch=st.booleans())
    def exchange(self, n, plain_fetch):
        self.act(n, lambda api: self.clones[n].git("fetch", "-q") if plain_fetch else api.sync())

    def teardown(self):
        try:
            sync(*self.clones)
            kept = [answers(clone.api) for clone in self.clones]
            self.clones[0].drop_index()
            assert kept == [answers(self.clones[0].api)] * len(kept)
            self.check_readiness(self.clones[0].api)
            assert all(comment in kept[0][0] for comment in self.comments)
        finally:
            shutil.rmtree(self.folder)


TestFleet = pytest.mark.slow(Fleet.TestCase)
TestFleet.settings = settings(max_examples=15, stateful_step_count=40)
