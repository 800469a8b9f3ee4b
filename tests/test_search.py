"""A search forgives another form of a word, a typo and a word too many."""

import pytest
from support import record

import gitbeads

SKEW = "Allow for clock skew: accept a timedelta as the leeway"


@pytest.fixture
def backlog(repo):
    repo.load(
        record("x-skew", title=SKEW),
        record("x-copy", title="Copy the keys", description="A café's Größe, in the log."),
        record("x-old", title="Retry the login", status="closed"),
    )
    return repo


def found(tracker, text, **options):
    return [issue.id for issue in tracker.search(text, **options)]


@pytest.mark.parametrize(
    ("text", "wanted", "told"),
    [
        ("skewed", "x-skew", "other forms"),
        ("timedeltas", "x-skew", "other forms"),
        ("copies", "x-copy", "other forms"),
        ("retrying logins", "x-old", "other forms"),
        ("leway", "x-skew", "leeway for leway"),
        ("acecpts", "x-skew", "accept for acecpts"),
        ("kyes", "x-copy", "keys for kyes"),
        ("leeway's", "x-skew", "other forms"),
        ("clockskew", "x-skew", "other forms"),
        ("keeway", "x-skew", "leeway for keeway"),
        ("lcock", "x-skew", "clock for lcock"),
        ("tiemdleta", "x-skew", "timedelta for tiemdleta"),
        ("Gröse", "x-copy", None),
        ("clock skew drift", "x-skew", "without drift"),
        ("clock skew login", "x-skew", "without login"),
        ('"clock skew" drift', "x-skew", "without drift"),
        ("timed skewing leway, drift", "x-skew", "without drift"),
    ],
)
def test_a_half_remembered_query_finds_the_issue_and_says_how(backlog, text, wanted, told):
    tracker = backlog.api
    issues = tracker.search(text)
    assert [(issue.id, issue.data["near_match"]) for issue in issues] == [(wanted, True)]
    [notice] = tracker.notices
    assert "nothing matched exactly" in notice
    assert (told or "for Gröse") in notice


@pytest.mark.parametrize(
    "text",
    [
        '"skewed"',
        '"leway"',
        '"skew clock" leeway',
        "zebra",
        "skew zebra yak",
        "x-skew2",
        "検索 skew",
    ],
)
def test_quotes_stay_exact_and_too_little_is_no_match(backlog, text):
    tracker = backlog.api
    assert (found(tracker, text), tracker.notices) == ([], [])


def test_exact_matches_lead_and_enough_of_them_loosen_nothing(backlog):
    backlog.load(record("x-1", description="The chart is skewed", status="closed", priority=4))
    for sort in (None, "priority"):
        assert found(backlog.api, "skewed", sort=sort) == ["x-1", "x-skew"]
    first = backlog.api.search("skewed", limit=1, count=True)
    assert (first.total, "near_match" in first[0].data) == (2, False)
    assert backlog.ids("search", "skewed", "--exact") == ["x-1"]
    assert backlog.beads("search", "clock", "skew").stderr == ""
    backlog.load(*(record(f"x-{n}", title="Skewed") for n in range(2, 6)))
    assert "x-skew" not in found(backlog.api, "skewed")


def test_a_title_that_lacks_a_word_beats_a_long_text_that_has_them_all_nearly(backlog):
    backlog.load(record("x-1", priority=0, description="Clocks, and skews, and it drifts"))
    assert found(backlog.api, "clocked skewed drifted") == ["x-skew", "x-1"]


def test_filters_deletion_and_the_past_bound_a_loose_search(backlog):
    assert found(backlog.api, "logins", status="open") == []
    backlog.load(record("x-typo", title="A leway", status="closed"))
    assert found(backlog.api, "leway", status="open") == ["x-skew"]
    backlog.api.delete("x-typo")
    before = backlog.tip
    backlog.api.delete("x-skew")
    assert found(backlog.api, "leway") == []
    done = backlog.beads("--at", before, "search", "leway")
    assert "x-skew" in done.stdout
    assert "leeway for leway" in done.stderr


def test_the_columns_of_a_board_are_loosened_together(backlog):
    backlog.load(*(record(f"x-{n}", title="Logins") for n in range(5)))
    assert backlog.api.page("closed", "logins", as_column=True).total == 0
    alone = backlog.api.page("closed", "logins")
    assert ([card.key for card in alone.cards], alone.total) == (["x-old"], 1)
    assert "loosened" in alone.loosened


def test_several_projects_give_their_exact_matches_first(backlog, world):
    other = world.repo("other")
    other.load(record("y-1", title="Skewed", priority=4))
    both = gitbeads.Portfolio({"x": backlog.api, "y": other.api})
    assert found(both, "skewed") == ["y-1", "x-skew"]


def test_memories_are_searched_alike(repo):
    repo.api.remember(SKEW, key="time")
    repo.api.remember("The chart is skewed", key="chart")
    for text, keys in [
        ("skewed", ["chart", "time"]),
        ("leway", ["time"]),
        ("clock skew drift", ["time"]),
        ('"timedeltas"', []),
        ('"clock skew"', ["time"]),
    ]:
        assert [memory["key"] for memory in repo.api.memories(text)] == keys
    assert "leeway for leway" in repo.beads("memories", "leway").stderr
