"""`github sync`, against a server on loopback. No test can reach the real GitHub."""

import functools
import json
import os
import random
import re
import time

import pytest
from github_server import TOKEN, GitHub, Refused
from support import script, sync

from gitbeads.errors import RemoteRefused, RemoteUnreachable
from gitbeads.github import access

DESCRIPTION = os.environ.get("GITBEADS_TEST_OPENAPI")


@pytest.fixture(autouse=True)
def hub(monkeypatch, tmp_path):
    server = GitHub()
    monkeypatch.setenv("GITHUB_API_URL", server.url)
    monkeypatch.setenv("GH_TOKEN", TOKEN)
    monkeypatch.setenv(
        "PATH", f"{script(tmp_path / 'bin/gh', 'exit 1').parent}:{os.environ['PATH']}"
    )
    settings = {"beads.githubpause": "0", "beads.githubrepo": server.name}
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(config := tmp_path / "gitconfig"))
    with open(os.path.expanduser("~/.gitconfig")) as usual:
        lines = (f"[beads]\n{key[6:]} = {value}\n" for key, value in settings.items())
        config.write_text(usual.read() + "".join(lines))
    yield server
    server.close()
    if DESCRIPTION:
        for exchange in server.log:
            check_against_description(*exchange)


@functools.cache
def description():
    def nullable(node):  # OpenAPI 3.0's own word, as JSON Schema has it
        return {"anyOf": [{"type": "null"}, node]} if node.pop("nullable", None) is True else node

    with open(DESCRIPTION) as file:
        return json.load(file, object_hook=nullable)


def check_against_description(method, path, query, body, status, answer):
    from jsonschema import Draft4Validator

    spec = description()

    def check(value, schema):
        Draft4Validator({"allOf": [schema], "components": spec["components"]}).validate(value)

    def resolved(node):
        return (
            functools.reduce(dict.get, node["$ref"].split("/")[1:], spec)
            if "$ref" in node
            else node
        )

    rest = re.sub(r"^/(repos/[^/]+/[^/]+|repositories/42)", "", path)
    rest = re.sub(
        r"labels/.*", "labels/{name}", re.sub(r"comments/\d+", "comments/{comment_id}", rest)
    )
    rest = re.sub(r"blocked_by/\d+", "blocked_by/{issue_id}", rest)
    operation = spec["paths"]["/repos/{owner}/{repo}" + re.sub(r"\d+", "{issue_number}", rest)]
    operation = operation[method.lower()]
    known = {p["name"]: p["schema"] for p in map(resolved, operation["parameters"])}
    for name, value in query.items():
        check(int(value) if value.isdigit() else value, known[name])
    if body is not None:
        check(body, operation["requestBody"]["content"]["application/json"]["schema"])
    response = resolved(operation["responses"][str(status)])
    if rest and answer is not None:  # of the repository, the server sends only what is read
        check(answer, response["content"]["application/json"]["schema"])


def run(clone, *publish, **options):
    return clone.api.github_sync(publish=publish, **options)


def counts(report):
    return report.created, report.updated, report.published, report.pushed


def texts(clone, id):
    return [comment["text"] for comment in clone.api.get(id).comments]


def assert_at_rest(hub, *clones):
    for clone in clones:
        before = clone.tip, hub.writes()
        report = run(clone)
        assert (report.changes, report.conflicts, report.problems) == ([], [], [])
        assert (clone.tip, hub.writes()) == before


def test_issues_come_in_pages_without_pull_requests(repo, hub):
    hub.page_size = 2
    hub.open("Crash", "One\r\ntwo", labels=["bug", "a/b c"], assignees=["Bob", "cy"])
    hub.say(hub.open("A change", pull=True), "On the pull request")
    hub.open("Never", state="closed", state_reason="not_planned")
    for text in "abc":
        hub.ahead += 1
        hub.say(1, text)
    said = repo.beads("github", "sync").stdout
    assert said.endswith("acme/app: 2 created, 0 updated; 0 published, 0 pushed\n")
    crash, never = repo.api.get("gh-1"), repo.api.get("gh-3")
    assert (crash.description, crash.labels) == ("One\ntwo", ["a/b c", "bug"])
    assert (crash.assignee, crash.data["assignees"]) == ("Bob", ["Bob", "cy"])
    assert (crash.created_by, crash.external_ref[-9:]) == ("ann", "/issues/1")
    assert (texts(repo, "gh-1"), never.close_reason) == (["a", "b", "c"], "not planned")
    assert repo.ids("ready") == ["gh-1"]
    assert hub.writes() == []
    assert_at_rest(hub, repo)


def test_a_later_run_asks_only_for_what_changed(repo, hub):
    hub.ahead = -3600
    hub.open("Old"), hub.open("Changes")
    hub.ahead = -1800
    run(repo)
    hub.edit(2, title="Changed")
    hub.log.clear()
    assert counts(run(repo)) == (0, 1, 0, 0)
    assert [len(entry[-1]) for entry in hub.log[1:]] == [1, 0]


def test_only_chosen_issues_and_public_fields_are_published(repo, hub):
    repo.api.create("Private", id="x-0")
    repo.api.create("Ship", id="x-1", description="Why", notes="hush", labels=["l"], assignee="bob")
    repo.api.comment("x-1", "First")
    repo.api.close("x-1", "wontfix")
    assert counts(run(repo)) == (0, 0, 0, 0)
    report = repo.json("github", "publish", "x-1")
    assert (report["published"], report["updated"], report["pushed"]) == (1, 0, 0)
    [there] = hub.issues.values()
    assert [there[key] for key in ("title", "state", "state_reason", "labels", "assignees")] == [
        *("Ship", "closed", "not_planned", ["l"], ["Bob"])
    ]
    assert (there["body"][:5], hub.said(1)) == ("Why\n\n", ["First"])
    assert not re.search("hush|Private", str(hub.log))
    issue = repo.api.get("x-1")
    assert (issue.description, issue.assignee, texts(repo, "x-1")) == ("Why", "bob", ["First"])
    assert_at_rest(hub, repo)
    assert counts(run(repo, "x-1")) == (0, 0, 0, 0)


def test_a_credential_or_an_ephemeral_issue_stays_and_the_rest_goes(repo, hub):
    secret = "ghp_" + "z9Y8x7W6v" * 4
    repo.add("x-1", "x-2")
    repo.api.create("Scratch", id="x-3", ephemeral=True)
    assert "ephemeral" in repo.error("github", "publish", "x-3", code=2)["message"]
    repo.api.comment("x-1", f"Use {secret}")
    [problem] = run(repo, "x-1", "x-2").problems
    assert (problem.id, len(hub.issues), secret in str(hub.log)) == ("x-1", 2, False)
    repo.beads(*problem.message.split("`")[-2].split()[2:])
    assert hub.said(1) == [f"Use {secret}"]


def test_edits_on_both_sides_merge_field_by_field(repo, hub):
    hub.open("Title", "Body", labels=["Keep", "a/b c", "theirs-gone"], assignees=["ann", "cy"])
    edited = hub.say(1, "Typo")
    run(repo)
    repo.api.update("gh-1", title="Ours", add_labels="new", remove_labels="a/b c", assignee="Bob")
    repo.api.comment("gh-1", "From here")
    hub.edit(1, body="Theirs", labels=["Keep", "a/b c", "added"], state="closed")
    hub.comments[edited] |= {"body": "Mended", "updated_at": hub.now()}
    report = run(repo)
    assert (counts(report), report.conflicts) == ((0, 1, 0, 1), [])
    here, there = repo.api.get("gh-1"), hub.issues[1]
    assert (here.title, here.description, here.status) == ("Ours", "Theirs", "closed")
    assert (there["title"], there["body"], there["assignees"]) == ("Ours", "Theirs", ["cy", "Bob"])
    assert here.labels == sorted(there["labels"]) == ["Keep", "added", "new"]
    assert texts(repo, "gh-1") == hub.said(1) == ["Mended", "From here"]
    assert_at_rest(hub, repo)
    assert repo.api.import_issues(repo.api.export_text().encode()).unchanged == 1

    repo.api.update("gh-1", status="open", description="")
    run(repo)
    assert (there["state"], there["body"]) == ("open", "")
    assert_at_rest(hub, repo)


@pytest.mark.parametrize(
    ("ahead", "kept", "lost"), [(60, "Theirs", "Ours"), (-60, "Ours", "Theirs")]
)
@pytest.mark.slow
def test_of_two_edits_to_one_field_the_later_wins_and_the_other_is_shown(
    repo, hub, ahead, kept, lost
):
    hub.ahead = -120
    hub.open("Title")
    run(repo)
    repo.api.update("gh-1", title="Ours")
    hub.ahead = ahead
    hub.edit(1, title="Theirs")
    assert f"displaced '{lost}'" in repo.beads("github", "sync").stderr
    assert repo.api.get("gh-1").title == hub.issues[1]["title"] == kept
    assert_at_rest(hub, repo)


@pytest.mark.parametrize("ahead", [-86400, 86400])
def test_an_edit_beats_what_it_saw_whatever_the_clocks_say(repo, hub, ahead):
    hub.ahead = ahead
    repo.add("x-1")
    run(repo, "x-1")
    hub.edit(1, title="Theirs")
    assert (run(repo).conflicts, repo.api.get("x-1").title) == ([], "Theirs")
    repo.api.update("x-1", title="Ours")
    assert (run(repo).conflicts, hub.issues[1]["title"]) == ([], "Ours")


def test_a_dry_run_says_it_all_and_changes_nothing(repo, hub):
    hub.open("One")
    run(repo)
    hub.open("Two")
    repo.add("x-1", labels=["l"])
    repo.api.close("gh-1")
    tip = repo.tip
    assert repo.beads("github", "publish", "x-1", "--dry-run").stdout.splitlines() == [
        "created   gh-2 #2: title",
        "published x-1: title, labels",
        "pushed    gh-1 #1: status",
        "acme/app: 1 created, 0 updated; 1 published, 1 pushed (dry run: nothing was changed)",
    ]
    assert (repo.tip, hub.writes()) == (tip, [])
    assert counts(run(repo, push=False)) == (1, 0, 0, 0)
    assert counts(run(repo)) == (0, 0, 0, 1)


@pytest.mark.slow
def test_two_clones_make_no_duplicates(pair, hub):
    a, b = pair
    hub.say(hub.open("Theirs"), "Hello")
    a.api.comment("x-1", "Shared")
    sync(a, b)
    a.add("x-2", priority=0)
    a.api.comment("x-2", "Not yet in b")
    run(a, "x-1", "x-2")
    assert "#2 was published from another clone" in b.beads("github", "sync").stderr
    assert texts(b, "x-2") == ["Not yet in b"]
    run(b, "x-1")
    sync(a, b)
    assert sorted(b.ids("list")) == ["gh-1", "x-1", "x-2"]
    assert (len(hub.issues), len(hub.comments)) == (3, 3)
    assert [len(texts(a, id)) for id in ("gh-1", "x-1", "x-2")] == [1, 1, 1]
    assert (b.api.get("x-2").priority, b.api.get("x-2").comments[0]["author"]) == (0, "a")
    assert_at_rest(hub, a, b)


@pytest.mark.slow
def test_a_link_that_comes_by_git_brings_what_was_skipped(pair, hub):
    a, b = pair
    run(a, "x-1")
    hub.edit(1, title="Edited")
    hub.say(1, "Said")
    hub.ahead = 3600
    run(b)
    sync(a, b)
    run(b)
    assert (b.api.get("x-1").title, texts(b, "x-1")) == ("Edited", ["Said"])


@pytest.mark.slow
def test_two_clones_at_the_same_moment_leave_one_of_each(pair, hub):
    a, b = pair
    hub.trap("POST .*/issues$", lambda: run(a, "x-1"))
    run(b, "x-1")
    assert [issue["state"] for issue in hub.issues.values()] == ["open", "closed"]
    a.api.comment("x-1", "Once")
    sync(a, b)
    hub.trap("POST .*/comments$", lambda: run(a))
    run(b)
    sync(a, b)
    assert hub.said(1) == texts(b, "x-1") == ["Once"]
    assert (b.ids("list", "--all"), b.api.get("x-1").external_ref[-2:]) == (["x-1"], "/1")
    assert_at_rest(hub, a, b)


@pytest.mark.parametrize("seed", range(int(os.environ.get("GITBEADS_TEST_SEEDS", 1))))
@pytest.mark.slow
def test_whatever_the_order_all_three_agree_and_no_addition_is_lost(pair, hub, seed):
    choose = random.Random(seed).choice
    run(pair[0], "x-1")
    labels, comments = set(), []
    for step in range(25):
        clone, word = choose(pair), f"w{step}"
        match choose(("edit", "edit", "site", "site", "github", "github", "git")), choose("tlcs"):
            case "github", _:
                run(clone)
            case "git", _:
                clone.api.sync()
            case side, "c":
                comments.append(word)
                clone.api.comment("x-1", word) if side == "edit" else hub.say(1, word)
            case "edit", "l":
                labels.add(word)
                clone.api.update("x-1", add_labels=word)
            case "site", "l":
                labels.add(word)
                hub.edit(1, labels=[*hub.issues[1]["labels"], word])
            case "edit", _:
                clone.api.update("x-1", title=word, status=choose(("open", "closed")))
            case "site", _:
                hub.edit(1, title=word, state=choose(("open", "closed")))
    for clone in (*pair, *pair):
        run(clone)
        sync(*pair)
    here, [there] = pair[0].api.get("x-1"), hub.issues.values()
    assert (here.title, here.status) == (there["title"], there["state"])
    assert here.labels == sorted(there["labels"]) == sorted(labels)
    assert sorted(texts(pair[0], "x-1")) == sorted(hub.said(1)) == sorted(comments)
    assert_at_rest(hub, *pair)


def test_a_copied_mark_publishes_nothing_and_replaces_nothing(repo, hub):
    private = repo.api.create("Private", id="x-0", description="hush")
    repo.add("x-1")
    repo.api.comment("x-1", "Ours")
    run(repo, "x-1")
    hub.open("Private", f"<!-- gitbeads {private.uid} x-0 -->", user="visitor")
    hub.open("A copy", hub.issues[1]["body"], user="visitor")
    [comment] = hub.comments.values()
    hub.say(1, comment["body"].replace("Ours", "Copied"), user="visitor")
    run(repo)
    assert (repo.api.get("x-0").data, "hush" in str(hub.log)) == (private.data, False)
    assert repo.api.get("gh-3").title == "A copy"
    assert sorted(texts(repo, "x-1")) == ["Copied", "Ours"]


@pytest.mark.parametrize("request_", ["POST .*/issues$", "POST .*/comments$", "POST .*/labels$"])
@pytest.mark.slow
def test_a_write_whose_answer_was_lost_is_not_made_twice(repo, hub, request_):
    repo.add("x-1", labels=["l"], status="closed")
    repo.api.comment("x-1", "Once")
    hub.trap(request_, "drop")
    assert "again" in repo.error("github", "publish", "x-1", code=5)["hint"]
    run(repo)
    [there] = hub.issues.values()
    assert (there["labels"], there["state"], hub.said(1)) == (["l"], "closed", ["Once"])
    assert texts(repo, "x-1") == ["Once"]
    assert_at_rest(hub, repo)


def test_a_listing_that_was_cut_off_goes_on_from_its_page(repo, hub):
    hub.page_size, hub.ahead = 2, -3600
    for number in range(5):
        hub.open(f"Issue {number}")
    hub.ahead = 0
    hub.trap("GET .*/issues$", "cut", times=4, skip=1)
    with pytest.raises(RemoteUnreachable, match="halfway"):
        run(repo)
    assert len(repo.api.issues()) == 2
    hub.log.clear()
    hub.edit(1, title="Edited meanwhile")
    assert counts(run(repo)) == (3, 1, 0, 0)
    assert hub.log[1][2]["page"] == "2"


@pytest.mark.slow
def test_passing_faults_and_short_limits_are_waited_out(repo, hub):
    repo.add("x-1")
    hub.trap("GET", Refused(502, "Bad Gateway"), times=2)
    hub.trap("POST", Refused(403, "You have exceeded a secondary rate limit", {"Retry-After": 1}))
    done = repo.beads("github", "publish", "x-1")
    assert ("waiting 1 s" in done.stderr, len(hub.issues)) == (True, 1)


def test_a_long_limit_ends_the_run_and_says_until_when(repo, hub):
    spent = {"X-RateLimit-Remaining": 0, "X-RateLimit-Reset": int(time.time()) + 3000}
    hub.trap("GET .*/issues$", Refused(403, "API rate limit exceeded", spent))
    assert "rate limit is used up until 20" in repo.error("github", "sync", code=5)["message"]
    assert len(hub.log) == 1


def test_what_github_refuses_is_named_and_stops_nothing_else(repo, hub):
    repo.api.create("T" * 300, id="x-1")
    repo.add("x-2", labels=["l" * 60], status="closed")
    report = repo.json("github", "publish", "x-1", "x-2", code=1)
    assert [(p["id"], p["message"].rpartition(": ")[2]) for p in report["problems"]] == [
        ("x-1", "Issue title invalid)"),
        ("x-2", "Label name invalid)"),
    ]
    assert [issue["state"] for issue in hub.issues.values()] == ["closed"]
    repo.api.update("x-2", remove_labels="l" * 60)
    repo.api.comment("x-2", "long " * 20_000)
    assert "IssueComment" in run(repo).problems[0].message
    assert_at_rest(hub, repo)


def test_what_github_silently_drops_stays_here_and_is_sent_once(repo, hub):
    hub.open("Title", assignees=["ann"])
    run(repo)
    repo.api.update("gh-1", assignee="agent-7")
    assert "'agent-7' cannot be assigned" in repo.beads("github", "sync").stderr
    hub.can_push = False
    repo.api.update("gh-1", add_labels="l")
    assert counts(run(repo)) == (0, 0, 0, 0)
    assert_at_rest(hub, repo)
    issue = repo.api.get("gh-1")
    assert (issue.assignee, issue.labels, hub.issues[1]["assignees"]) == ("agent-7", ["l"], ["ann"])
    hub.can_push = True
    run(repo, full=True)
    assert hub.issues[1]["labels"] == ["l"]


def test_deleting_on_one_side_deletes_nothing_on_the_other(repo, hub):
    for title in ("Deleted there", "Transferred", "Deleted here"):
        hub.open(title)
    run(repo)
    hub.edit(1, deleted=True), hub.edit(2, moved_to="acme/lib")
    for id in ("gh-1", "gh-2", "gh-3"):
        repo.api.close(id)
    repo.api.delete("gh-3")
    assert repo.beads("github", "sync").stderr.count("no longer synced") == 2
    assert (sorted(repo.ids("list", "--all")), hub.writes()) == (["gh-1", "gh-2"], [])
    assert repo.beads("github", "sync").stderr == ""


def test_a_renamed_repository_is_still_the_same(repo, hub):
    hub.open("Title")
    run(repo)
    hub.name = "acme/renamed"
    repo.api.close("gh-1")
    report = run(repo, full=True)
    assert (report.repo, counts(report)) == ("acme/renamed", (0, 0, 0, 1))


def test_issues_imported_from_gh_are_taken_up_and_not_sent_back(repo, hub):
    hub.ahead = -60
    hub.say(hub.open("Title", labels=["old"], state="closed"), "Hello")
    [listed] = hub.answer("GET", "/repos/acme/app/issues", {"state": "all"}, None)[1]
    [comment] = hub.answer("GET", "/repos/acme/app/issues/comments", {}, None)[1]
    listed["comments"] = [comment | {"url": comment["html_url"]}]
    repo.api.import_issues(json.dumps([listed]).encode())
    hub.ahead = 0
    hub.edit(1, title="Edited", labels=[], state="open")
    report = run(repo)
    assert (counts(report), report.conflicts) == ((0, 1, 0, 0), [])
    issue = repo.api.get("gh-1")
    assert (issue.title, issue.labels, issue.status, len(issue.comments)) == (
        "Edited",
        [],
        "open",
        1,
    )


@pytest.mark.slow
def test_the_token_comes_from_gh_and_is_never_kept_or_shown(repo, hub, tmp_path, monkeypatch):
    repo.add("x-1")
    monkeypatch.delenv("GH_TOKEN")
    assert "no token" in repo.error("github", "publish", "x-1")["message"]
    script(tmp_path / "bin/gh", f'[ "$*" = "auth token --hostname=127.0.0.1" ] && echo {TOKEN}')
    repo.beads("github", "publish", "x-1")
    assert len(hub.issues) == 1
    kept = b"".join(path.read_bytes() for path in repo.path.rglob("*") if path.is_file())
    assert TOKEN not in kept.decode("latin-1") + repo.api.export_text()
    hub.trap("GET", Refused(401, f"Bad credentials: {TOKEN}"))
    for token, code in ((TOKEN, 1), ("ghp_sesame_wrong", 1), ("ghp_sesame\nmore", 2)):
        done = repo.beads("github", "sync", env={"GITHUB_TOKEN": token}, code=code)
        assert "token" in done.stderr
        assert "sesame" not in done.stdout + done.stderr


def test_the_token_follows_no_redirect_to_another_server(repo, hub):
    other = GitHub()
    hub.trap("GET", Refused(301, "Moved", {"Location": f"{other.url}/repos/acme/app"}))
    with pytest.raises(RemoteRefused, match="outside"):
        run(repo)
    other.close()
    assert other.log == []


@pytest.mark.slow
def test_choosing_the_repository(repo, hub):
    repo.git("config", "--global", "--unset", "beads.githubrepo")
    assert "--repo" in repo.error("github", "sync")["hint"]
    assert (
        "no repository acme/typo" in repo.error("github", "sync", "--repo", "acme/typo")["message"]
    )
    repo.git("remote", "add", "origin", "git@127.0.0.1:acme/other.git")
    assert access.repository(repo.api._space, hub.url, None) == "acme/other"
    run(repo, repo="acme/app")
    assert run(repo).repo == "acme/app"
    hub.has_issues = False
    assert "turned off" in repo.error("github", "sync")["message"]
    repo.git("config", "beads.githuburl", hub.url.replace("//", "//me:sesame@"))
    assert "no password" in repo.error("github", "sync", code=2)["message"]


def test_an_isolated_branch_does_not_sync(repo, hub):
    repo.commit()
    repo.git("switch", "-qc", "try")
    repo.api.isolate()
    assert "isolated" in repo.error("github", "sync")["message"]
    assert hub.log == []


def test_a_published_issue_is_known_again_in_the_json_of_gh(repo, hub):
    repo.add("x-1")
    run(repo, "x-1")
    hub.ahead = 60
    hub.edit(1, title="Edited")
    listed = hub.answer("GET", "/repos/acme/app/issues", {}, None)[1]
    repo.api.import_issues(json.dumps(listed).encode())
    assert [(i.id, i.title, i.description) for i in repo.api.issues()] == [("x-1", "Edited", "")]


def test_stealth_mode_only_reads(repo, hub):
    hub.open("Title")
    repo.api.init(stealth=True)
    assert "--pull" in repo.error("github", "sync")["hint"]
    assert hub.log == []
    assert repo.json("github", "sync", "--pull")["created"] == 1


def test_the_three_meanings_of_a_422(repo, hub):
    hub.open("There")
    hub.say(1, "Old")
    hub.trap("GET .*/issues/comments$", Refused(422, "Pagination is limited"), times=99)
    run(repo)
    assert texts(repo, "gh-1") == ["Old"]

    repo.api.comment("gh-1", "Throttled")
    repo.api.update("gh-1", title="t" * 257, status="closed")
    hub.trap("POST", Refused(422, "Failed", {"Retry-After": 0}, errors=[{"code": "abuse"}]))
    run(repo)
    assert hub.said(1) == ["Old", "Throttled"]
    assert (hub.issues[1]["title"], hub.issues[1]["state"]) == ("There", "closed")


def test_blockers_and_parents_go_both_ways_between_synced_issues(repo, hub):
    hub.page_size = 1
    hub.open("Waits for a later one", blockers=[2], parent=3)
    hub.open("Blocks")
    hub.open("Whole")
    repo.api.github_sync()
    assert (repo.api.get("gh-1").blocked_by, repo.api.get("gh-1").parent) == (["gh-2"], "gh-3")
    repo.add("x-private", "x-public")
    repo.api.remove_dependency("gh-1", "gh-2")
    repo.api.update("gh-2", parent="gh-3", blocked_by=["x-private", "x-public"])
    hub.edit(1, parent=None)
    [sent] = [c for c in repo.api.github_sync(publish=["x-public"]).changes if c.id == "gh-2"]
    assert sorted(sent.fields) == ["blockers", "parent"]
    assert [(hub.issues[n]["blockers"], hub.issues[n]["parent"]) for n in (1, 2)] == [
        ([], None),
        ([4], 3),
    ]
    assert (repo.api.get("gh-1").dependencies, len(repo.api.get("gh-2").blocked_by)) == ([], 2)
    tip, writes = repo.tip, hub.writes()
    assert (repo.api.github_sync().changes, repo.tip, hub.writes()) == ([], tip, writes)
