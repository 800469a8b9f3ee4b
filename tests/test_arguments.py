"""An argument means what it says, or is refused; and `check` passes nothing that it cannot find."""

import inspect
from datetime import datetime, timedelta

import pytest
from support import sync

from gitbeads import Tracker
from gitbeads.errors import InvalidInput, NotFound
from gitbeads.model.filters import FILTERS

METHODS = {
    name: inspect.signature(method).parameters
    for name, method in inspect.getmembers(Tracker, inspect.isfunction)
    if not name.startswith("_") and "self" in inspect.signature(method).parameters
}


def required(method):
    """Plausible values for the parameters that have no default."""
    return {
        name: "x-1"
        for name, one in METHODS[method].items()
        if name != "self" and one.default is one.empty and "VAR" not in one.kind.name
    }


def call(api, method, **given):
    arguments = required(method) | given
    first = [arguments.pop("id")] if method == "update" else []
    return getattr(api, method)(*first, **arguments)


def test_every_method_refuses_a_switch_given_as_text_and_a_blank_name(repo):
    repo.add("x-1")
    api, tip, tried = repo.api, repo.tip, 0
    names = ("id", "ids", "where", "since", "branch", "key", "check", "commit", "commits", "remote")
    for method, parameters in METHODS.items():
        wrong = {name: "no" for name, one in parameters.items() if one.annotation == "bool"}
        wrong |= {name: " " for name in parameters if name in names}
        if method == "claim_all":  # whose `check` is a function
            del wrong["check"]
        for name, value in wrong.items():
            with pytest.raises(InvalidInput, match=name):
                call(api, method, **{name: value})
            tried += 1
    assert tried > 150 and repo.tip == tip


def test_every_method_refuses_an_empty_filter(repo):
    repo.add("x-1")
    api, tip = repo.api, repo.tip
    for method in [name for name, parameters in METHODS.items() if "filters" in parameters]:
        for name in [name for name, one in FILTERS.items() if one.kind is not bool]:
            is_one = FILTERS[name].kind is str
            for empty in ["", " "] + ([] if is_one else [[""], ["x-1", ""]]):
                with pytest.raises(InvalidInput, match="is empty"):
                    call(api, method, **{name: empty})
            if not is_one and name != "ids":
                with pytest.raises(InvalidInput, match="is empty"):
                    call(api, method, **{name: []})
    with pytest.raises(InvalidInput, match="is empty"):
        api.check(none_open={"labels": []})
    assert repo.tip == tip


def test_an_empty_list_of_ids_matches_nothing(repo, travel):
    repo.add("x-1", "x-2", description="A long sentence of no use. " * 200)
    api = repo.api
    api.close("x-2")
    travel(60 * 24 * 40)
    tip = repo.tip
    assert api.issues(ids=[]) == api.ready(ids=[]) == api.next(ids=set()) == []
    assert api.stats(ids=[])["summary"]["total_issues"] == 0
    assert api.close_all([]) == api.claim_all([]) == api.update_all([], priority=0) == []
    assert api.compact([]).compacted == 0 and api.compact_candidates([]) == []
    with pytest.raises(NotFound):
        api.claim_next(ids=[])
    assert repo.tip == tip and api.compact().compacted == 1


def test_a_string_is_one_value(repo):
    repo.add("x-1", "x-2", "x-12")
    api = repo.api
    assert [issue.id for issue in api.close_all("12")] == ["x-12"]
    assert [issue.id for issue in api.update_all("x-1", priority=0)] == ["x-1"]
    assert [card.issue.id for card in api.cards("12")] == ["x-12"]
    assert api.create("T", deps=("related", "x-1")).dependencies[0]["type"] == "related"
    memory = api.remember("Fact", paths="src/a.py", labels="docs")
    assert (memory["paths"], memory["labels"]) == (["src/a.py"], ["docs"])
    api.checkpoint(questions="Is the cookie shared?", directives=["Never force-push"])
    left = api.checkpoint(resolve="cookie")
    assert (left["questions"], left["directives"]) == ([], ["Never force-push"])
    assert [issue.id for issue in api.issues(ids=(id for id in ["x-2"]))] == ["x-2"]
    for wrong in ({"deps": "related:x-1"}, {"labels": {"a": 1}}, {"metadata": "{}"}):
        with pytest.raises(InvalidInput):
            api.create("T", **wrong)


def test_an_iterator_a_path_and_a_date_mean_what_they_say(repo):
    repo.add("x-1", "x-2")
    api = repo.api
    changed = api.update_all(["x-1", "x-2"], add_labels=iter(["a"]))
    assert [issue.labels for issue in changed] == [["a"], ["a"]]
    assert api.checkpoint(directives=iter(["One"]))["directives"] == ["One"]
    assert api.remember("Fact", paths=repo.path / "src/a.py")["paths"] == ["src/a.py"]
    assert len(api.log("x-1", since=datetime.now() - timedelta(1))) == 2
    assert [one.id for one in api.check(none_open={"ids": "1"})] == ["x-1"]
    for wrong in (
        lambda: Tracker(""),
        lambda: api.get(None),
        lambda: api.close(changed[0]),
        lambda: api.check(none_open="a"),
        lambda: api.remember("Fact", paths="/elsewhere"),
        lambda: api.update("x-1", description="New", based_on={"descripton": "Old"}),
    ):
        with pytest.raises(InvalidInput):
            wrong()
    with pytest.raises(NotFound):
        api.check(none_open={"ids": "x-9"})


@pytest.mark.parametrize(
    "line",
    [
        "check --label=",
        "check --label=a,",
        "check --commits=",
        "claim --next --label=",
        "claim --next --parent=",
        "list --assignee=",
        "compact --id=",
        "close x-1 --check=",
        "--at= list",
        'close --where label=""',
        "digest --since=",
        "export --output=",
    ],
)
def test_an_unset_variable_on_the_command_line_is_refused(repo, line):
    repo.add("x-1", labels=["a"])
    tip = repo.tip
    assert "empty" in repo.error(*line.split(), code=2)["message"]
    assert repo.tip == tip


def failures(clone, **options):
    return [(one.check, one.id) for one in clone.api.check(**options)]


def test_check_fails_on_a_label_that_no_issue_ever_had(pair):
    a, b = pair
    a.api.update("x-1", add_labels=["blocker", "kept"])
    a.api.update("x-1", remove_labels="blocker")
    sync(a, b)
    for clone in (a, b):
        assert failures(clone, none_open={"labels": "blocker"}) == []
        assert failures(clone, none_open={"where": "label=block* AND label!=never"}) == []
        assert failures(clone, none_open={"where": "priority=0 AND NOT label=never"}) == []
        for slip in ({"labels": "blokcer"}, {"any_labels": ["blocker", "x"]}, {"where": "label=x"}):
            assert failures(clone, none_open=slip) == [("label", "")]
    assert "blokcer" in a.beads("check", "-l", "blokcer", code=1).stdout
    assert a.json("label", "list") == [{"label": "kept", "count": 1}]


@pytest.mark.parametrize(
    ("trailers", "dead"),
    [
        ("Bead: x-1", []),
        ("Closes: x-1 and more", []),
        ("Closes: #12\nCloses: https://example.com/a-b", []),
        ("Bead: x-old", []),
        ("Bead: x-9", ["x-9"]),
        ("Closes: x-1, y-1", ["y-1"]),
        ("Bead: nothing", ["nothing"]),
        ("Bead: x-gone", ["x-gone"]),
    ],
)
def test_check_fails_on_a_trailer_that_names_no_issue(repo, trailers, dead):
    repo.add("x-1", "x-old", "x-gone")
    repo.api.update("x-old", new_id="x-new")
    repo.api.delete("x-gone")
    repo.commit("First")
    repo.git("checkout", "-qb", "work")
    repo.commit(f"Work\n\n{trailers}")
    assert failures(repo, commits="main..work") == [("trailer", name) for name in dead]


def test_check_refuses_a_range_with_no_start_and_a_remotes_name_for_a_branch(pair):
    a, _ = pair
    a.git("checkout", "-qb", "work")
    a.api.isolate()
    assert "no start" in a.error("check", "--commits", "..HEAD", code=2)["message"]
    assert "--branch work" in a.error("--branch", "origin/work", "check", code=2)["hint"]


def test_memories_are_found_by_a_path_and_pinned_by_their_key(repo):
    (repo.path / "src/cal").mkdir(parents=True)
    (repo.path / "src/cal/day.py").touch()
    api = repo.api
    for key, path in {"glob": "src/cal/*", "file": "src/cal/day.py", "docs": "docs"}.items():
        api.remember(f"About {key}", key, paths=path)

    def found(path, tracker=api):
        return sorted(memory["key"] for memory in tracker.memories(path=path))

    for path in ("src/cal/day.py", "./src/", "src/cal", str(repo.path / "src/cal/day.py")):
        assert found(path) == ["file", "glob"]
    assert found("day.py", Tracker(repo.path / "src/cal")) == ["file", "glob"]
    assert (found("docs/new.md"), found("src/calm.py")) == (["docs"], [])

    [before] = repo.json("memories", "--path", "docs")
    assert repo.json("remember", "--key", "docs", "--pin") == before | {"pinned": True}
    assert repo.error("remember", "--key", "none", "--pin", code=3)
    assert "is the key" in repo.error("remember", "docs", "--pin", code=2)["message"]
    assert len(api.memories()) == 3
