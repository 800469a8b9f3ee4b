"""`--where`."""

import pytest
from support import edge, record

from gitbeads import errors
from gitbeads.model import query


@pytest.fixture
def stocked(repo):
    repo.load(
        record("x-1", title="Fix the Café", priority=0, labels=["ui", "a b"], assignee="Ann"),
        record("x-2", issue_type="bug", description="50% 'off'", metadata={"team": "web", "n": 2}),
        record("x-3", status="closed", closed_at="2025-03-05T12:00:00Z", labels=["ui"]),
        record("y-4", dependencies=[edge("x-1", "parent-child")], pinned=True, spec_id="s/1"),
        record("y-5", status="tombstone"),
    )
    repo.api.update("x-2", priority=1)
    return repo


QUERIES = {
    "priority<=1": "x-1 x-2",
    "priority=P0 or type=bug": "x-1 x-2",
    "label=ui": "x-1",
    "label=ui AND status!=open": "x-3",
    "label=none": "x-2 y-4",
    "label='a b' AND NOT label=later": "x-1",
    "NOT priority=0 AND type=task OR id=x-1": "x-1 y-4",
    "NOT (priority=0 OR type=task)": "x-2",
    "title=CAFÉ": "x-1",
    "description=\"% 'off'\"": "x-2",
    "description=none": "x-1 y-4",
    "assignee=ann": "x-1",
    "assignee!=none": "x-1",
    "id=y-*": "y-4",
    "spec=s/*": "y-4",
    "parent=x-1": "y-4",
    "pinned=true": "y-4",
    "metadata.team=web AND metadata.n=2": "x-2",
    "metadata.team=none": "x-1 y-4",
    "updated>7d": "x-2",
    "updated<1y AND created<2025-03-09": "x-1 y-4",
    "closed>2025-03-01": "x-3",
    "NOT due<now": "x-1 x-2 y-4",
    "status=deleted": "y-5",
    'title="\'); DROP TABLE issues; --"': "",
}


def test_each_kind_of_term(stocked):
    api = stocked.api
    found = {q: " ".join(issue.id for issue in api.issues(where=q, sort="id")) for q in QUERIES}
    assert found == QUERIES


@pytest.mark.parametrize(
    "text, cause, column",
    [
        ("prio=1", "no field called", 0),
        ("priority=9", "between 0 and 4", 9),
        ("status=opne", "not a known status", 7),
        ("title<a", "only be compared", 5),
        ("status=open priority=1", "expected AND or OR", 12),
        ("(status=open", "closing bracket", 12),
        ("title='open", "quote is not closed", 6),
        ("created>soon", "not a date", 8),
    ],
)
def test_a_mistake_is_pointed_at(repo, text, cause, column):
    with pytest.raises(errors.InvalidInput, match=cause) as raised:
        repo.api.issues(where=text)
    assert raised.value.message.splitlines()[-1] == " " * (2 + column) + "^"


def test_the_largest_query_is_answered_and_a_larger_one_refused(stocked):
    term = "metadata.team=web"
    deep = f"{term} AND ({term} OR " * query.MOST_DEPTH + term + ")" * query.MOST_DEPTH
    long = " OR ".join([term] * query.MOST_COMPARISONS)
    for text in (deep, long):
        assert stocked.ids("ready", "--where", text) == ["x-2"]
        assert stocked.ids("next", "--where", text) == ["x-2"]
        assert stocked.error("list", "--where", f"({text}) OR {term}")["code"] == "limit_exceeded"
