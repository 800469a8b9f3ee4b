"""Every kind of record goes through `export` and `import` whole, in a file that bd can read."""

import json

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from support import World

from gitbeads import Tracker
from gitbeads.errors import BeadsError

TEXT = st.text(st.characters(codec="utf-8"), min_size=1, max_size=12).filter(str.strip)
WORD = st.text("abcé/*.", min_size=1, max_size=4)
WHICH = st.sampled_from(["x-1", "x-2", "x-3"])
KEY = st.sampled_from(["one", "two"])
SCOPE = st.fixed_dictionaries(
    {"pinned": st.booleans()}, optional={"paths": st.lists(WORD), "labels": st.lists(WORD)}
)


def step(method, *arguments, options=None):
    return st.tuples(
        st.just(method), st.tuples(*arguments), st.just({}) if options is None else options
    )


FIELDS = dict.fromkeys(("description", "design", "append_notes", "assignee"), TEXT)
STEPS = st.one_of(
    step("remember", TEXT, KEY, options=SCOPE),
    step("remember", st.none(), KEY, options=SCOPE),
    step("forget", KEY),
    step("journal", TEXT),
    step("update", WHICH, options=st.fixed_dictionaries({"add_labels": WORD}, optional=FIELDS)),
    step("update", WHICH, options=st.fixed_dictionaries({"new_id": st.just("x-new")})),
    step("comment", WHICH, TEXT),
    step("attempt", WHICH, TEXT, options=st.fixed_dictionaries({"failed": st.booleans()})),
    step("add_dependency", WHICH, WHICH, st.sampled_from(["blocks", "related", "parent-child"])),
    step("ask", WHICH, TEXT),
    step("add_gate", WHICH, options=st.just({"ci": "build"})),
    step("request_review", WHICH, TEXT),
    step("handoff", WHICH, st.just("ann"), TEXT),
    step("link", WHICH, st.just("HEAD")),
    step("link", WHICH, st.just("HEAD"), options=st.just({"remove": True})),
    step("close", WHICH, TEXT),
    step("delete", WHICH),
    step("apply_summaries", st.builds(lambda text: [{"id": "x-old", "summary": text}], TEXT)),
)


def everything(api):
    ids = [line["_uid"] for line in api.export_records() if "id" in line]
    return {
        "issues": [api.get(id).data for id in ids],
        "memories": sorted(api.memories(), key=lambda memory: memory["key"]),
        "notes": api.notes(),
        "ready": [issue.id for issue in api.ready()],
        "inbox": {(item["kind"], item["id"], item["text"]) for item in api.inbox()},
    }


def read_by_bd(line):
    """Its import takes a line of the type `memory` as one, and any other as an issue."""
    if line.get("_type") == "memory":
        return isinstance(line["key"], str) and isinstance(line["value"], str)
    return bool(line["id"] and line["title"])


@pytest.mark.slow
@settings(max_examples=25, phases=[Phase.generate])
@given(st.lists(st.tuples(st.sampled_from(["ann", "bob"]), STEPS), min_size=8, max_size=20))
def test_every_kind_of_record_comes_back(tmp_path_factory, steps):
    world = World(tmp_path_factory.mktemp("trip"))
    old, new = world.repo("old"), world.repo("new")
    old.commit()
    old.api.init()
    old.add("x-1", "x-2", "x-3", "x-old")
    old.api.close("x-old")
    for actor, (method, arguments, options) in steps:
        try:
            getattr(Tracker(old.path, actor=actor), method)(*arguments, **options)
        except BeadsError:  # such as a cycle, or a memory that there is not
            continue
    exported = old.api.export_text()
    assert all(read_by_bd(json.loads(line)) for line in exported.split("\n")[:-1])

    report = new.api.import_issues(exported.encode())
    assert report.problems == [] and new.api.export_text() == exported
    assert everything(Tracker(new.path, actor="ann")) == everything(Tracker(old.path, actor="ann"))
    for clone in (old, new):
        tip = clone.tip
        assert clone.api.import_issues(exported.encode()).problems == [] and clone.tip == tip


def test_an_older_file_takes_no_pin_back_and_a_line_of_bd_none_away(world, repo):
    api = repo.api
    api.remember("Fact", "key", paths="a.py")
    before = api.export_text().encode()
    (other := world.repo("other")).api.import_issues(before)
    api.remember(key="key", pinned=True, paths=[])
    api.import_issues(before)
    other.api.import_issues(api.export_text().encode())
    api.import_issues(b'{"_type": "memory", "key": "key", "value": "New"}', overwrite=True)
    for clone, value in ((repo, "New"), (other, "Fact")):
        [memory] = clone.api.memories()
        assert (memory["value"], memory["pinned"], memory["paths"]) == (value, True, [])
    assert json.loads(api.export_text("bd"))["pinned"] is True


def test_the_export_for_bd_comes_back_without_doubling_anything(repo):
    repo.add("x-1")
    api = repo.api
    api.comment("x-1", "Said")
    api.attempt("x-1", "Tried", failed=True)
    api.import_issues(api.export_text("bd").encode())
    assert [comment["text"] for comment in api.get("x-1").comments] == ["Said"]
