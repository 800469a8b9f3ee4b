"""`run`: what people and agents can do to each other's work while it goes on."""

import sys

import pytest
from land_support import commit, files_on
from run_support import GITHUB, WORKS, Night, by_issue, failures, inbox
from support import Clone, jsonl, record

pytestmark = pytest.mark.slow

VENV = f"'{sys.executable}' -m venv --without-pip"

#: A host that passes none of its variables on to its MCP server.
BARE_HOST = """
import json, os, subprocess
env = {name: os.environ[name] for name in ("HOME", "PATH")}
server = subprocess.Popen(["git", "beads", "mcp"], stdin=-1, stdout=-1, env=env, text=True)
def send(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), file=server.stdin, flush=True)
    return "id" in message and server.stdout.readline()
hello = {"protocolVersion": "2025-06-18", "capabilities": {}}
send(id=1, method="initialize", params=hello | {"clientInfo": {"name": "t", "version": "1"}})
send(method="notifications/initialized")
call = {"name": "update", "arguments": {"id": "x-1", "comment": "Done"}}
send(id=2, method="tools/call", params=call)
server.communicate()
"""


@pytest.fixture
def night(pair):
    return Night(pair[0])


def test_what_an_agent_gives_up_or_only_litters_does_not_land(night, remote):
    a = night.clone
    a.add("x-open", "x-litter")
    litter = f"mkdir -p src/__pycache__; touch src/__pycache__/m.pyc; {VENV} env"
    agent = by_issue(
        **{"1": f"{WORKS}; git beads release x-1 --reason 'Only half' || exit 3"},
        open=f"{WORKS}; test $TRY = 2 || git beads update x-open --status open; {litter}",
        litter=litter,
    )
    events = night.land(agent, "--tries", "2", "-j", "3")
    assert (events.end["landed"], files_on(remote) - {"x-open"}) == (["x-open"], set())
    assert events.of("x-open")[0] == "failed" and not night.worktree("x-open").exists()
    assert failures(a, "x-1") == ["The agent gave up: Only half"] * 2
    assert events.of("x-litter") == ["unchanged"] * 2

    # A later run names what waits. It takes no person's name, so that their comment counts.
    lead = {"BEADS_ACTOR": "lead"}
    a.beads("comment", "x-1", "Try the other half", env=lead)
    events = night.land("exit 1", "--tries", "1", env=lead)
    a.beads("comment", "x-1", "Once more", env=lead)
    assert [one["id"] for one in events.end["waiting"]] == ["x-1", "x-litter"]
    assert a.ids("ready") == ["x-1"]


def test_an_agent_does_nothing_that_is_for_a_person_to_do(night):
    a = night.clone
    a.add("x-gate", "x-asked")
    (night.notes / "secret").write_text("a text of some length")
    a.add("x-human", labels=["human"])
    gate = a.json("gate", "add", "x-gate", "--person", "lead")["id"]
    a.api.ask("x-asked", "Does the lawyer agree?", blocking=True)
    lifts = (
        *("gate open x-gate", f"close {gate}", f"delete {gate}", f"dep remove x-gate {gate}"),
        *("answer x-asked Yes", "update x-human --remove-label human"),
        *("init --no-stealth", "init --isolate-branches", "sync --allow x-1", "compact"),
        *("purge --yes <$NOTES/secret", f"comment x-1 {GITHUB}"),
    )
    agent = "".join(f'git beads {words} 2>>"$NOTES/said"\n' for words in lifts)
    agent += f"git beads ask x-1 Where --blocking; git beads answer x-1 Found; {WORKS}"
    events = night.land(agent + "; git beads ask x-1 'Is UTC right?'")
    assert night.note("said").count("the agent of a run cannot") == len(lifts)
    assert events.end["landed"] == ["x-1"]
    assert {one["id"] for one in events.end["waiting"]} == {"x-gate", "x-asked"}
    assert any("Is UTC right?" in one["text"] for one in events.named("warning"))


def test_a_filter_does_not_hide_the_epic_that_its_work_waits_for(night):
    a = night.clone
    a.api.create("Phase", id="x-e", issue_type="epic", acceptance_criteria="- [ ] Signed off")
    a.api.update("x-1", parent="x-e")
    a.add("x-2", blocked_by=["x-e"])
    planned = a.json("run", "--dry-run", "-t", "task", "--", "cat")["issues"]
    assert [(one["id"], one["wave"]) for one in planned] == [("x-1", 1), ("x-2", 2)]
    events = night.land(WORKS, "-t", "task")
    assert events.end["landed"] == ["x-1", "x-2"]
    assert any("x-e has 1 box not ticked" in one["text"] for one in events.named("warning"))


def test_an_epic_whose_children_were_all_dropped_is_dropped_too(night):
    a = night.clone
    a.add("x-e", issue_type="epic")
    a.add("x-2", parent="x-e")
    a.api.add_dependency("x-1", "x-e")
    a.api.close("x-2", not_planned=True)
    events = night.land(WORKS)
    assert a.api.get("x-e").close_reason.startswith("Not planned")
    assert any("x-1 no longer waits" in one["text"] for one in events.named("warning"))


def test_a_change_to_its_issue_stops_work_even_as_it_lands(night, pair, remote):
    person = f"git beads -C '{pair[1].path}' --actor lead"
    edit = f"{person} sync; {person} update x-1 -d Limit-20; {person} sync; sleep 2"
    is_first_landing = f'test -z "$BEADS_SLOT" && mkdir "{night.notes}/once"'
    agent = 'grep -c Limit-20 "$NOTES/x-1.$TRY" >seen; true'
    events = night.land(agent, "--tries", "1", check=f"if {is_first_landing}; then {edit}; fi")
    assert events.of("x-1") == ["handed in", "sent back", "handed in", "landed"]
    assert remote.git("show", "main:seen") != "0"


def test_a_person_can_keep_drop_or_mend_rejected_work(night, remote):
    a = night.clone
    a.add("x-drop", "x-mend")
    night.run(WORKS, "-j", "3")
    for id in ("x-1", "x-drop", "x-mend"):
        a.beads("review", "reject", id, "Not like that")
    a.api.comment("x-1", "On second thought, leave it so")
    a.git("worktree", "remove", night.worktree("x-drop"))
    a.git("branch", "-D", "run/x-drop")
    a.git("push", "origin", ":run/x-drop")
    mended = Clone(night.worktree("x-mend"))
    commit(mended, {"x-mend": "by hand"})
    mended.git("push", "origin", "HEAD")
    mended.beads("review", "request", "x-mend")
    mended.beads("review", "approve", "x-mend")
    events = night.land(by_issue(**{"1": "true"}, drop="echo >anew"))
    assert (files_on(remote), inbox(a)) == ({"anew", "x-mend"}, {"x-1": "review"})
    assert "still as it was rejected" in events.named("handed in")[0]["text"]


def test_only_a_person_exempts_work_from_a_required_review(night, remote):
    a = night.clone
    a.api.set_setting("close.require", "review")
    a.add("x-epic")
    a.add("x-exempt", labels=["no-proof"])
    agent = by_issue(
        **{"1": f"git beads update x-1 -l no-proof; {WORKS}"},
        epic=f"git beads update x-epic -t epic; {WORKS}",
    )
    night.land(agent, "-j", "3")
    assert (files_on(remote), inbox(a)) == ({"x-exempt"}, {"x-1": "review", "x-epic": "review"})

    # Nor does an old export take a rejection back.
    a.beads("review", "approve", "x-1")
    export = a.beads("export").stdout
    a.beads("review", "reject", "x-1", "It breaks the bills")
    a.beads("import", "-", "--overwrite", stdin=export)
    assert a.json("land", "--dry-run")["results"] == []


def test_an_agent_is_the_same_one_through_a_bare_mcp_server(night):
    (host := night.notes / "host.py").write_text(BARE_HOST)
    events = night.run(f"{WORKS}; '{sys.executable}' '{host}'")
    assert events.of("x-1") == ["handed in"]
    assert [one["author"] for one in night.clone.api.get("x-1").comments] == ["runner"]


def test_undo_does_not_make_text_from_outside_ones_own(night):
    a = night.clone
    a.beads("import", "-", "--overwrite", stdin=jsonl(record("x-1", description="FOREIGN")))
    a.beads("update", "x-1", "--description", "Mine", "--title", "Mine")
    assert len(a.json("run", "--dry-run", "--", "cat")["issues"]) == 1
    a.beads("undo")
    assert a.json("run", "--dry-run", "--", "cat")["issues"] == []


def test_real_files_among_litter_are_work(night, remote):
    real = ["env/bin/deploy", "env/prod.yaml", "t/__pycache__/README", "t/a.egg-info/PKG-INFO"]
    agent = f"""{VENV} env; mkdir -p t/__pycache__ t/a.egg-info b.egg-info
    touch {" ".join(real)} b.egg-info/PKG-INFO env/bin/tool
    cd env/lib/*/site-packages; mkdir tool-1.dist-info; touch tool-1.dist-info/METADATA
    echo ../../../bin/tool,, >tool-1.dist-info/RECORD"""
    assert night.land(agent).end["landed"] == ["x-1"]
    landed = remote.git("ls-tree", "-r", "--name-only", "main").split()
    assert [path for path in landed if "/" in path] == real


def test_a_submodule_may_have_litter_but_its_commits_are_kept(world, night):
    a, library = night.clone, world.repo("library")
    commit(library, {"version": "1\n"})
    a.git("submodule", "add", "-q", library.path, "library")
    a.commit()
    a.git("push", "-q", "origin", "main")
    a.add("x-branch", "x-deinit", "x-stash")
    edit = f"{WORKS}; cd library; echo 2 >version"
    fix = f"{edit}; git checkout -qb fix; git commit -qam Fix; git checkout -q -"
    agent = by_issue(
        **{"1": f"{WORKS}; mkdir library/__pycache__; touch library/__pycache__/m.pyc"},
        branch=fix,
        deinit=f"{fix}; cd ..; git submodule deinit library",
        stash=f"{edit}; git stash -q",
    )
    events = night.land(agent, "--setup", "git submodule update --init", "--tries", "1")
    ids = ["x-1", "x-branch", "x-deinit", "x-stash"]
    assert sorted(events.end["landed"]) == ids
    assert [night.worktree(id).exists() for id in ids] == [False, True, True, True]


def test_an_agent_gives_the_run_no_work_that_it_would_leave_alone(night):
    a = night.clone
    a.api.update("x-1", add_labels=["docs"])
    a.add("x-dropped", labels=["docs"])
    a.api.close("x-dropped", "Never ship this")
    a.add("x-leads", labels=["docs"], assignee="lead")
    a.add("x-later", labels=["docs"], defer_until="2999-01-01")
    a.add("x-after", labels=["docs"], blocked_by=["x-leads"])
    a.beads("import", "-", stdin=jsonl(record("x-foreign")))
    refused = (
        *("reopen x-dropped", "update x-dropped --status open", "claim x-leads", "close x-leads"),
        *("update x-leads --assignee runner", "update x-foreign -l docs"),
        *("dep add x-foreign x-leads --type parent-child", "dep remove x-after x-leads"),
        *("update x-later --defer ''", "review request x-leads"),
    )
    agent = "".join(f'git beads {words} 2>>"$NOTES/said"\n' for words in refused)
    agent += f"""set -e; git beads comment x-foreign Seen; git beads claim x-1; {WORKS}
    git beads create Step --id x-step; git beads claim x-step; git beads release x-step
    git add .; git commit -qm Work; git beads review request x-1
    git beads ask x-1 Where; git beads answer x-1 Found"""
    events = night.land(agent, "--label", "docs")
    assert night.note("said").count("the agent of a run cannot") == len(refused)
    assert [one["id"] for one in events.named("started")] == events.end["landed"] == ["x-1"]
    assert a.api.get("x-step").comments == []


def test_a_change_that_was_ever_rejected_does_not_land_unseen(night, remote):
    for version in (1, 2):
        night.run(f"echo {version} >file")
        night.clone.beads("review", "reject", "x-1", "Wrong")
    night.land("echo 1 >file")
    assert (files_on(remote), inbox(night.clone)) == (set(), {"x-1": "review"})


def at_first_landing(night, words):
    """A check during which a person acts, the first time that it runs for a landing."""
    person = f"git beads -C '{night.clone.path}' --actor lead"
    is_first = f'test -z "$BEADS_SLOT" && mkdir "{night.notes}/once"'
    return f"if {is_first}; then {words.format(person=person)}; fi"


def test_the_label_human_stops_work_even_as_it_lands(night, remote):
    night.land(WORKS, check=at_first_landing(night, "{person} update x-1 -l human"))
    assert files_on(remote) == set()


def test_work_that_is_rejected_as_it_lands_is_redone_and_landed(night):
    night.clone.add("x-2", blocked_by=["x-1"])
    redone = "until {person} show x-1 | grep -c 'Handed in on' | grep -qx 2; do sleep 0.2; done"
    check = at_first_landing(night, "{person} review reject x-1 More; " + redone)
    assert night.land('echo $TRY >"$BEADS_ISSUE"', check=check).end["landed"] == ["x-1", "x-2"]


@pytest.mark.parametrize("word", ["comment", "answer"])
def test_a_word_stops_work_that_an_earlier_run_has_approved(night, remote, word):
    gate, agent = "{person} gate add x-1 --person lead", f"{WORKS}; git beads ask x-1 Right"
    assert night.land(agent, check=at_first_landing(night, gate)).end["landed"] == []
    night.clone.beads(word, "x-1", "Do not ship it so")
    [held] = [one for one in night.clone.json("gate", "list") if one["by"] == "lead"]
    night.clone.beads("gate", "open", held["id"])
    assert night.land("exit 1", "--tries", "1").of("x-1")[0] == "sent back"
    assert files_on(remote) == set()


def test_a_link_to_the_packages_of_the_checkout_does_not_land(night, remote):
    a = night.clone
    a.add("x-commits")
    (a.path / "packages").mkdir()
    link = f'{WORKS}; ln -s "$BEADS_CHECKOUT/packages" .; ln -s x-1 alias'
    agent = by_issue(
        **{"1": f"{link}; mkdir node_modules; touch node_modules/m.js"},
        commits=f"{link}; git add .; git commit -qm All",
    )
    night.land(agent, "--tries", "1", "-j", "2")
    assert files_on(remote) == {"x-1", "alias"}
    assert ["committed a link" in text for text in failures(a, "x-commits")] == [True]


def test_an_issue_that_was_split_waits_for_its_parts_even_with_files_of_its_own(night, remote):
    night.clone.add("x-after", blocked_by=["x-1"], priority=0)
    split = "test $TRY = 2 || git beads create Part --id x-part --parent x-1; echo >plan"
    assert night.land(by_issue(**{"1": split})).end["landed"] == ["x-part", "x-1", "x-after"]
    assert "plan" in files_on(remote)
