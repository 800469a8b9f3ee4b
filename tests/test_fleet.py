"""Mirrors, bundles, CI jobs, and several projects."""

import itertools
import os
import shutil

import pytest
import yaml
from land_support import hand_in
from support import MAIN, ROOT, Clone, edge, record, run, script, sync


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return tmp_path / "cache"


def project(world, name, *records):
    remote = world.bare(f"{name}.git")
    remote.load(*records)
    return remote


def one_project(world, *records):
    """A remote for each record. They share their first commit, or they would be strangers."""
    first = world.bare("first.git")
    first.api.init(prefix="x")
    remotes = [world.bare(f"r{n}.git") for n in range(len(records))]
    for remote, one in zip(remotes, records, strict=True):
        remote.git("fetch", "-q", str(first.path), "refs/beads/main:refs/beads/main")
        remote.load(one)
    return remotes


@pytest.mark.parametrize("order", list(itertools.permutations(range(3)))[::2])
@pytest.mark.slow
def test_mirrors_agree_in_any_order_and_one_that_is_down_stops_no_other(world, order):
    remotes = one_project(world, *(record(f"x-{n}") for n in range(3)))
    urls = [str(remotes[n].path) for n in order]
    job = [ROOT / "contrib/server/mirror-job", world.path / "hub.git"]
    assert "/nowhere: failed" in run(world.path, *job, "/nowhere", *urls, code=5).stdout
    assert len({remote.tip for remote in remotes}) == 1
    assert len(remotes[0].ids("list")) == 3


@pytest.mark.slow
def test_a_ring_of_mirrors_with_writes_on_all_sides_comes_to_rest(world):
    remotes = one_project(world, *(record("x-1") for _ in range(3)))
    hubs = [world.bare(f"hub{n}.git") for n in range(3)]

    def go_round():
        for n, hub in enumerate(hubs):
            hub.api.mirror(str(remotes[n].path), str(remotes[n - 1].path))
        return [remote.git("for-each-ref", "refs/beads/") for remote in remotes]

    for turn in range(2):
        for n, remote in enumerate(remotes):
            remote.api.comment("x-1", f"{turn} {n}")
        go_round()
    assert go_round() == go_round()
    assert len({remote.tip for remote in remotes}) == 1
    assert len(remotes[0].api.get("x-1").comments) == 6


def test_issues_travel_both_ways_in_bundles(world):
    a, b = world.repo("a"), world.repo("b")
    a.load(record("x-1"))
    for source, target in ((a, b), (b, a)):
        source.git("bundle", "create", "../issues.bundle", "--glob=refs/beads/*")
        target.beads("sync", "../issues.bundle")
        target.api.comment("x-1", "Got it")
    assert len(a.json("comments", "x-1")) == 2


@pytest.mark.slow
def test_from_reads_only_the_tip_with_no_checkout(world, pair, remote, cache):
    a, _ = pair
    nowhere, url = Clone(world.path), remote.path.as_uri()
    assert nowhere.ids("--from", url, "ready") == ["x-1"]
    [copy] = map(Clone, cache.glob("gitbeads/*"))
    assert copy.git("rev-list", "--count", MAIN) == "1"
    a.add("x-2")
    a.api.sync()
    assert nowhere.ids("ready", "--from", url) == ["x-2", "x-1"]
    assert nowhere.error("--from", url, "close", "x-1")["code"] == "read_only"
    assert (
        nowhere.error("--from", str(world.bare("empty.git").path), "ready")["code"]
        == "not_initialized"
    )
    nowhere.error("--from", "/nowhere", "ready", code=5)


def test_from_reads_a_sha256_remote(world):
    remote = world.bare("new.git", "--object-format=sha256")
    remote.load(record("x-1"))
    assert Clone(world.path).ids("--from", str(remote.path), "ready") == ["x-1"]


@pytest.mark.slow
def test_one_ready_list_over_several_projects_in_which_edges_between_them_block(world):
    api = project(world, "api", record("a-1", priority=3), record("a-2", priority=0))
    web = project(
        world,
        "web",
        record("w-1", dependencies=[edge("external:api:a-1")]),
        record("w-child", dependencies=[edge("w-1", "parent-child")]),
        record("w-2", dependencies=[edge("external:unknown:u-1")]),
    )
    both = ["--from", str(api.path), "--from", str(web.path)]
    ready = Clone(world.path).json(*both, "ready")
    assert [(i["project"], i["id"]) for i in ready] == [
        ("api", "a-2"),
        ("web", "w-2"),
        ("api", "a-1"),
    ]
    Clone(world.path).error(*both, "show", "a-1", code=2)

    assert len(web.ids("ready")) == 3
    web.beads("config", "set", "project.api", str(api.path))
    assert web.ids("ready") == web.ids("next") == ["w-2"]
    assert [issue["blocked_by"] for issue in web.json("blocked")] == [["external:api:a-1"]] * 2
    api.api.close("a-1")
    assert len(web.ids("ready")) == 3

    assert web.beads("dep", "add", "w-2", "external:api:a-2").stderr == ""
    assert "no issue called a-9" in web.beads("dep", "add", "w-2", "external:api:a-9").stderr
    assert "project.ops" in web.beads("create", "T", "--blocked-by", "external:ops:o-1").stderr


def test_check_is_a_gate(repo):
    repo.add("x-1", labels=["release"])
    repo.add("x-2", blocked_by="x-1")
    repo.add("x-done", labels=["other"], status="closed")
    base = repo.commit()
    assert repo.json("check", "--label", "other") == {"ok": True, "failures": []}
    assert repo.json("check", "--label", "release", code=1)["failures"][0]["id"] == "x-1"
    repo.git("checkout", "-qb", "side")
    repo.commit("Start on x-2.")
    assert "blocked by x-1" in repo.beads("check", "--commits", f"{base}..", code=1).stdout
    repo.commit("Closes: x-1")
    repo.beads("check", "--commits", f"{base}..")
    repo.beads("check", "--commits=--output=x", code=2)
    repo.load(record("x-3", dependencies=[edge("x-3")]))
    assert repo.json("check", code=1)["failures"][0]["check"] == "cycle"


def workflow(name):
    return yaml.safe_load((ROOT / "contrib/ci" / name).read_text())


@pytest.mark.parametrize("forge", ["github", "gitlab"])
@pytest.mark.slow
def test_the_gate_workflows_run_in_a_depth_one_clone(world, pair, remote, forge):
    a, _ = pair
    a.add("x-done", labels="release-blocker", status="closed")
    a.api.isolate_new_branches()
    base = a.git("rev-parse", "HEAD")
    a.git("checkout", "-qb", "work")
    a.add("x-2", blocked_by="x-1")
    a.commit("Work\n\nBead: x-2")
    a.commit("More")
    a.git("push", "origin", "work")
    a.api.sync()
    ci = world.clone(remote, "ci", "--depth=1", "--branch=work", init=False)
    ci.git("checkout", "--detach")
    if forge == "github":
        steps = workflow("github-actions.yml")["jobs"]["gate"]["steps"][-1]["run"]
        env = {"BASE": base, "BRANCH": "work"}
    else:
        steps = "\n".join(workflow("gitlab-ci.yml")["issues"]["script"])
        env = {
            "CI_MERGE_REQUEST_DIFF_BASE_SHA": base,
            "CI_MERGE_REQUEST_SOURCE_BRANCH_NAME": "work",
        }
    assert "names x-2" in run(ci.path, "bash", "-ec", steps, env=env, code=1).stdout
    a.api.close("x-1")
    a.api.sync()
    run(ci.path, "bash", "-ec", steps, env=env)


@pytest.mark.slow
def test_the_workflow_for_the_default_branch_closes_issues_in_a_depth_one_clone(
    world, pair, remote
):
    a, b = pair
    a.commit("Closes: x-1")
    a.commit("Later")
    a.git("push")
    ci = world.clone(remote, "ci", "--depth=1", init=False)
    run(
        ci.path, "bash", "-ec", workflow("github-actions.yml")["jobs"]["follow"]["steps"][-1]["run"]
    )
    sync(b)
    assert b.show("x-1")["status"] == "closed"


@pytest.mark.parametrize("forge", ["github", "gitlab"])
@pytest.mark.slow
def test_the_landing_jobs_run_in_a_depth_one_clone(world, pair, remote, forge):
    a, b = pair
    hand_in(a, "x-2", {"two": "2"})
    a.commit("Later")
    a.git("push")
    a.api.sync()
    ci = world.clone(remote, "ci", "--depth=1", init=False)
    ci.git("checkout", "--detach")
    steps = "\n".join(workflow("gitlab-ci.yml")["land"]["script"])
    if forge == "github":
        steps = workflow("github-land.yml")["jobs"]["land"]["steps"][-1]["run"]
    run(ci.path, "bash", "-ec", steps, env={"CHECK": ""}, code=2)
    run(ci.path, "bash", "-ec", steps, env={"CHECK": "test -f two"})
    sync(b)
    assert (b.show("x-2")["status"], remote.git("show", "main:two")) == ("closed", "2")


@pytest.mark.parametrize("forge", ["github", "gitlab"])
@pytest.mark.slow
def test_the_jobs_for_a_run_work_in_a_clone_with_no_branch_or_author(world, pair, remote, forge):
    ci = world.clone(remote, "ci", init=False)
    ci.git("checkout", "--detach")
    ci.git("branch", "-D", "main")
    ci.git("config", "--unset", "user.name")
    steps = "\n".join(workflow("gitlab-ci.yml")["run"]["script"])
    if forge == "github":
        steps = workflow("github-run.yml")["jobs"]["run"]["steps"][-1]["run"]
    programs = script(world.path / "bin/claude", "echo 1 >one").parent
    env = {"SETUP": "", "CHECK": "test -f one", "GIT_CONFIG_GLOBAL": os.devnull}
    run(ci.path, "bash", "-ec", steps, env=env | {"PATH": f"{programs}:{os.environ['PATH']}"})
    pair[1].api.sync()
    assert (pair[1].show("x-1")["status"], remote.git("show", "main:one")) == ("closed", "1")


def test_actionlint_accepts_the_workflow():
    tools = os.pathsep.join([os.environ["PATH"], os.environ.get("GITBEADS_TEST_TOOLS", "")])
    if not (actionlint := shutil.which("actionlint", path=tools)):
        pytest.skip("actionlint is not installed")
    assert run(ROOT, actionlint, *ROOT.glob("contrib/ci/github-*.yml")).stdout == ""
