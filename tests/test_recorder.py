"""The recorder: an agent that keeps no notes gets its work back."""

import json
import os
import statistics

import pytest
from agent_support import ASKED, Host, all_bytes, said, section
from support import (
    BEADS,
    DATA,
    ROOT,
    Clone,
    bound_by_permissions,
    eventually,
    needs_data,
    run,
    sync,
)

from gitbeads.engine import credentials
from gitbeads.git.repo import Repo
from gitbeads.model import events, times
from gitbeads.model.events import Event
from gitbeads.sessions import recorder, recordings

TOKEN = "ghp_" + "a1B2" * 9


def test_a_log_is_only_added_to_and_survives_a_torn_line(repo):
    host = Host(repo)
    host.prompt(ASKED)
    host.stop("First")
    [log] = (repo.path / ".git/beads/recordings").glob("*.log")
    assert {path.stat().st_mode & 0o777 for path in log.parent.iterdir()} == {0o600}
    log.write_bytes(before := log.read_bytes() + b'{"kind":"prompt","te')
    host.prompt("And commas")
    assert said(host.compacted()) == [f"User: {ASKED}", "You: First", "User: And commas"]
    assert log.read_bytes().startswith(before)


def test_a_recording_and_its_recap_are_bounded_and_keep_the_users_rules(repo, travel):
    store, recording = Repo.find(repo.path), recordings.Recording("s-1", "s-1", "claude")
    recording.seen_at = times.now()
    kinds = (events.PROMPT, events.EDIT, events.COMMAND, events.TURN_END, events.REMARK)
    recorder.add(store, recording, [], [Event(events.PROMPT, ASKED)])
    for batch in range(20):
        new = [Event(kinds[n % 5], f"{batch}/{n}/" + "漢字 " * 40) for n in range(500)]
        rule = [Event(events.PROMPT, "Never touch the lexer")] if batch == 3 else []
        recorder.add(store, recording, [], [*rule, *new])
    files = list((repo.path / ".git/beads/recordings").iterdir())
    assert sum(file.stat().st_size for file in files) < recordings.LOG_BYTES + 2000
    recap = Host(repo).compacted()
    assert 7000 < len(recap.encode()) <= 9500
    for part in (ASKED, "Never touch the lexer", "User: 19/495/", "`git beads recall WORDS`"):
        assert part in recap
    travel(recordings.LIFETIME // times.MINUTE + 1)
    recorder.expire(store)
    assert not any(file.exists() for file in files)


def test_subagents_push_no_conversation_out(repo, monkeypatch):
    monkeypatch.setattr(recordings, "MOST", 3)
    store = Repo.find(repo.path)
    for n in range(10):
        recording = recordings.Recording(str(n))
        recording.seen_at, recording.is_subagent = times.now(), n > 3
        recorder.add(store, recording, [], [Event(events.PROMPT, "Go")])
    recorder.expire(store)
    assert [one.conversation for one in recordings.every(store)] == list("987321")


def test_the_users_hook_and_the_projects_record_an_event_once(repo):
    host = Host(repo)
    for _ in range(2):
        host.prompt("yes")
    for _ in range(2):
        host.stop("Again?")
    host.prompt("yes")
    assert said(host.compacted()) == ["User: yes", "You: Again?", "User: yes"]


def test_a_huge_paste_loses_its_lines_and_not_the_users_sentence(repo):
    noise = [f"2026-01-01 10:00:{n % 60:02} INFO request {n} served" for n in range(40_000)]
    own = "Whatever you do about that, the old endpoint has to stay as it is."
    host = Host(repo)
    host.prompt("\n".join([*noise[:20_000], own, *noise[20_000:]]))
    assert own in host.compacted()
    assert len(all_bytes(repo)) < 500_000


def test_what_a_command_only_showed_is_not_kept(repo):
    host = Host(repo)
    host.shell("cat .env | grep DB", "DB_LOGIN=blue-giraffe")
    key = "\n".join(["-----BEGIN RSA PRIVATE KEY-----", *["blue-giraffe" * 5] * 900])
    host.shell("./make-key", key)
    host.settle()
    assert b"make-key" in all_bytes(repo)
    assert b"blue-giraffe" not in all_bytes(repo)


def test_a_purged_secret_does_not_come_back_from_a_later_event_or_a_transcript(repo):
    host = Host(repo)
    host.prompt(ASKED)
    host.remark("I will purge blue-giraffe")
    repo.api.purge("blue-giraffe")
    host.shell("echo blue-giraffe | git beads purge --yes")
    assert "I will purge [purged]" in host.compacted()
    assert b"blue-giraffe" not in all_bytes(repo)


def test_a_purge_cleans_a_file_that_it_cannot_parse_and_keeps_it(repo):
    (folder := repo.path / ".git/beads/recordings").mkdir()
    (folder / "later.format").write_text("the word is blue-giraffe\n")
    repo.api.purge("blue-giraffe")
    assert (folder / "later.format").read_text() == "the word is [purged]\n"


def test_what_was_said_with_the_recorder_off_is_not_read_back(repo):
    host = Host(repo)
    repo.api.set_setting("record.enabled", "false")
    host.remark("Said while it was off")
    host.stop()
    repo.api.set_setting("record.enabled", None)
    host.prompt(ASKED)
    assert said(host.compacted()) == [f"User: {ASKED}"]


def test_an_event_loads_next_to_nothing_before_the_host_may_go_on(repo):
    payload = {"hook_event_name": "UserPromptSubmit", "session_id": "s", "prompt": ASKED}
    Host(repo, session="s").start()
    env = {"PYTHONPROFILEIMPORTTIME": "1"}
    log = repo.beads("hooks", "agent", "claude", stdin=json.dumps(payload), env=env).stderr
    loaded = {line.split("|")[-1].strip() for line in log[log.index("| site") :].splitlines()}
    heavy = {"re", "json", "typing", "sqlite3", "hashlib", "subprocess", "datetime", "psutil"}
    assert not loaded & heavy
    assert repo.json("prime", "--session", "s")["request"] == ASKED


SECRETS = [
    TOKEN,
    "AKIA" + "QWERTYUIOPASDFGH",
    "sk-ant-api03-" + "x9Y_" * 20,
    "xoxb-1234-5678-" + "abcdef123",
    "hunter2hunter2",
]


@pytest.mark.parametrize(
    "text",
    [
        *(f"use {secret} now" for secret in SECRETS[:4]),
        f"psql postgres://me:{SECRETS[4]}@db/app",
        f"DB_PASSWORD={SECRETS[4]} make",
        f'{{"api_key": "{SECRETS[4]}"}}',
        f"curl -H 'Authorization: Bearer {SECRETS[4] * 2}'",
        f"-----BEGIN OPENSSH PRIVATE KEY-----\n{SECRETS[4]}\n-----END OPENSSH PRIVATE KEY-----",
        "x " * 990 + TOKEN,
    ],
    ids=range(10),
)
def test_credentials_are_found(repo, text):
    clean = credentials.redact(text)
    assert "[redacted]" in clean
    assert not [secret for secret in SECRETS if secret[-8:] in clean]


def test_ordinary_text_is_no_credential(repo):
    text = f"git show {'0123abcd' * 5}; token = next_token(); password: $PASS; https://a.b/c@d"
    assert credentials.redact(text) == text


@pytest.mark.slow
def test_what_is_recorded_stays_in_the_clone_without_credentials(pair, remote):
    a, _ = pair
    a.api.set_setting("memory.path", "memory")
    host = Host(a)
    host.prompt(f"{ASKED} with {TOKEN}")
    host.fail(f"deploy --token {TOKEN}", f"denied: {TOKEN}")
    host.edit("draft.py", "unpublished draft")
    host.stop(f"I used {TOKEN}")
    a.beads("claim", "x-1", "--session", "s-1")
    a.beads("checkpoint", "--next", "N", "--session", "s-1")
    assert "with [redacted]" in host.compacted()
    assert ASKED not in (a.path / "memory/session-state.md").read_text()
    a.api.sync()
    a.git("push", "--mirror")
    assert TOKEN.encode() not in all_bytes(a)
    assert not [text for text in (ASKED, "unpublished draft") if text.encode() in all_bytes(remote)]


def test_one_setting_turns_it_off_and_purge_and_uninstall_cover_it(repo):
    assert "record.enabled false" in repo.beads("setup", "claude").stdout
    host = Host(repo)
    host.prompt(f"{ASKED} and blue-giraffe")
    host.edit("f.txt", "blue-giraffe")
    host.stop()
    repo.api.purge("blue-giraffe")
    assert b"blue-giraffe" not in all_bytes(repo)
    assert f"{ASKED} and [purged]" in host.start()
    repo.api.set_setting("record.enabled", "false")
    host.prompt("A prompt that nobody keeps")
    host.stop()
    assert not [text for text in (ASKED, "nobody keeps") if text.encode() in all_bytes(repo)]
    assert len(repo.api.snapshots()) == 1
    repo.api.set_setting("record.enabled", None)
    host.prompt(ASKED)
    host.stop()
    repo.beads("uninstall", "--snapshots")
    assert not [text for text in (ASKED, "blue-giraffe") if text.encode() in all_bytes(repo)]


@pytest.mark.slow
def test_a_shared_recording_reaches_another_machine(world, pair, remote):
    a, _ = pair
    a.api.set_setting("record.share", "true")
    host = Host(a)
    host.prompt(ASKED)
    host.stop()
    eventually(lambda: ASKED.encode() in all_bytes(remote))
    elsewhere = world.clone(remote, "elsewhere", init=False)
    recap = elsewhere.beads("up", "--actor", "a").stdout
    assert said(recap) == [f"Prompt, from a sync: {ASKED}"]
    assert "own user's words" not in recap
    (successor := Host(elsewhere, session="s-2")).prompt("continue")
    assert said(successor.compacted())[::2] == [f"Prompt, from a sync: {ASKED}", "User: continue"]
    assert [one["who"] for one in elsewhere.api.recall("tabs")] == ["sync"]


def share(clone, name, *prompts):
    clone.api.set_setting("trail.push", "false")
    clone.api.set_setting("record.share", "true")
    host = Host(clone, session=name)
    host.start()
    for prompt in prompts:
        host.prompt(prompt)
    host.stop()
    host.send("SessionEnd")
    host.settle()
    clone.api.sync()


def test_the_first_clone_is_told_that_shared_work_went_on_in_another(world, pair, remote):
    a, _ = pair
    Host(a, session="private").prompt("Said before sharing began")
    Host(a, session="private").send("SessionEnd")
    share(a, "s-1", "continue", ASKED)
    other = Clone(world.clone(remote, "elsewhere").path, actor="a")
    other.git("config", "user.name", "a")
    share(other, "s-2", "continue", "Abandon that")
    a.api.sync()
    recap = Host(a, session="s-3").start()
    assert "Prompt, from a sync: Abandon that" in section(recap, "Another session")
    assert "Carry its work on" not in recap
    resumed = a.beads("up", "--session", "s-3", "--resume", "s-2").stdout
    assert f"Prompt, from a sync: {ASKED}" in said(resumed)
    assert b"before sharing" not in all_bytes(remote)


@pytest.mark.parametrize("key", ["record.share", "record.enabled"])
def test_turning_either_setting_off_withdraws_what_was_shared(pair, remote, key):
    def is_on_remote():
        return remote.git("grep", "-c", "tabs", "refs/beads/sessions", code=None) != ""

    share(a := pair[0], "s-1", ASKED)
    assert is_on_remote()
    a.api.set_setting(key, "false")
    a.api.sync()
    assert not is_on_remote()


@pytest.mark.slow
def test_a_purge_names_recordings_and_holds_in_a_clone_that_had_the_secret(pair):
    a, b = pair
    Host(a).prompt("The word is blue-giraffe")
    assert a.api.purge("blue-giraffe", dry_run=True).records == ["the recording of s-1"]
    a.api.comment("x-1", "blue-giraffe")
    sync(a, b)
    a.api.purge("blue-giraffe")
    sync(a, b)
    (host := Host(b, session="s-2")).prompt("Is it blue-giraffe?")
    assert said(host.compacted()) == ["User: Is it [purged]?"]


def test_a_hook_that_outlives_uninstall_records_nothing(repo):
    host = Host(repo)
    repo.beads("uninstall")
    host.prompt(ASKED)
    assert list(repo.path.glob(".git/beads*")) == []


def test_a_first_up_works_where_a_sandbox_protects_the_config_and_the_hooks(world, pair, remote):
    clone = world.clone(remote, "sandboxed", init=False)
    (clone.path / ".git/hooks").chmod(0o555)
    # Git replaces its config through a lock file beside it, wherever a link leads.
    (guarded := world.path / "guarded").mkdir()
    (clone.path / ".git/config").rename(guarded / "config")
    (clone.path / ".git/config").symlink_to(guarded / "config")
    guarded.chmod(0o555)
    for _ in range(2):
        done = run(clone.path, *bound_by_permissions(), BEADS, "up")
        assert "synced with origin" in done.stdout
        assert "x-1" in done.stdout
        assert "outside the sandbox" in done.stderr
        assert "fsck" not in done.stdout + done.stderr


@needs_data
@pytest.mark.slow
def test_real_sessions_and_real_issues(monkeypatch, tmp_path):
    monkeypatch.syspath_prepend(ROOT / "contrib/bench")
    import replays

    monkeypatch.setattr(replays, "ENV", os.environ)
    shortest = sorted(DATA.glob("replays/*.jsonl"), key=lambda path: path.stat().st_size)[:2]
    wanted, found, _ = replays.replays(shortest)
    assert found == wanted
    assert wanted["request"]
    facts, held, sizes = replays.conversations(DATA / "conversations")
    assert len(held) >= 0.85 * len(facts)
    assert [fact for fact in facts if fact["class"] == "instruction" and fact not in held] == []
    assert statistics.median(sizes) <= 7500
    assert max(sizes) <= 9500
    hits, linked = replays.related_hits(DATA / "beads-1955.jsonl", tmp_path)
    assert hits / linked >= 0.5
