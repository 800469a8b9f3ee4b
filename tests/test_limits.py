"""Each limit at its value and one past it, in a process with little memory and time."""

import json
import sys

import cbor2
import pytest
from support import BEADS, MAIN, edge, jsonl, record, run, sync

from gitbeads.errors import LimitExceeded
from gitbeads.model import limits
from gitbeads.model.limits import MIB
from gitbeads.model.records import merge

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces `ulimit -v`")

#: Address space, which is more than a process touches, and seconds of processor time.
CAPS = f"ulimit -v {768 * 1024} && ulimit -t 20"


def capped(clone, *words, code=0, **options):
    command = ("sh", "-c", f'{CAPS} && exec "$@"', "sh", BEADS, "--json", *words)
    return run(clone.path, *command, code=code, timeout=60, **options)


def accepted(clone, *words, **options):
    return json.loads(capped(clone, *words, **options).stdout)


def refused(clone, limit, *words, **options):
    """The command fails, names the limit, and changes nothing."""
    before = clone.git("for-each-ref")
    done = capped(clone, *words, code=None, **options)
    assert done.returncode in (1, 2)
    assert (f"{limit:,}" if isinstance(limit, int) else limit) in done.stdout
    assert clone.git("for-each-ref") == before


def nested(depth):
    return '{"k":' + "[" * depth + "]" * depth + "}"


def padded(values, size):
    """A record of exactly this many bytes, filled up with keys that mean nothing."""
    count = -(-size // limits.VALUE_BYTES)
    values = values | {f"pad{n}": "." * (size // count - 1000) for n in range(count)}
    registers = {key: [1, "a", value] for key, value in values.items()}
    registers["pad0"][2] += "." * (size - len(cbor2.dumps(registers)))
    spare = len(registers["pad0"][2]) - limits.VALUE_BYTES
    if spare > 0:
        registers["pad0"][2] = registers["pad0"][2][:-spare]
        registers["rest"] = [1, "a", "." * (spare - 12)]
    data = cbor2.dumps(registers)
    assert len(data) == size
    return data


def path_for(digit):
    return f"issues/{digit * 2}/{digit * 32}.bead"


def test_the_cap_on_memory_binds(tmp_path):
    hungry = f"try: bytearray({800 * MIB})\nexcept MemoryError: print('stopped')"
    done = run(tmp_path, "sh", "-c", f'{CAPS} && exec "$@"', "sh", sys.executable, "-c", hungry)
    assert done.stdout == "stopped\n"


#: The limit, and the words for a value of a given length.
ARGUMENTS = {
    "title": (limits.LINE_CHARS, lambda n: ["create", "é" * n]),
    "assignee": (limits.LINE_CHARS, lambda n: ["update", "x-1", "--assignee", "a" * n]),
    "id": (limits.NAME_CHARS, lambda n: ["create", "T", "--id", "i" * n]),
    "label": (limits.NAME_CHARS, lambda n: ["create", "T", "--label", "l" * n]),
    "metadata key": (
        limits.NAME_CHARS,
        lambda n: ["update", "x-1", "--metadata", json.dumps({"k" * n: 1})],
    ),
    "memory key": (limits.NAME_CHARS, lambda n: ["remember", "A fact", "--key", "k" * n]),
    "prefix": (64, lambda n: ["config", "set", "prefix", "p" * n]),
    "checkpoint text": (16_384, lambda n: ["checkpoint", "--next", "n" * n]),
}


@pytest.mark.parametrize("name", ARGUMENTS)
@pytest.mark.slow
def test_the_length_of_an_argument(repo, name):
    limit, words = ARGUMENTS[name]
    repo.add("x-1")
    answer = json.dumps(accepted(repo, *words(limit)), ensure_ascii=False)
    assert any(char * limit in answer for char in set(words(limit)[-1]))
    refused(repo, limit, *words(limit + 1))


def test_the_length_of_an_edge_type(repo):
    def line(length):
        return jsonl(record("x-1", dependencies=[edge("x-2", "e" * length)]))

    refused(repo, limits.NAME_CHARS, "import", "-", stdin=line(limits.NAME_CHARS + 1))
    accepted(repo, "import", "-", stdin=line(limits.NAME_CHARS))
    assert repo.api.get("x-1").dependencies[0]["type"] == "e" * limits.NAME_CHARS


def test_the_entries_of_a_checkpoint(repo):
    saved = accepted(repo, "checkpoint", *(f"--question=Q{n}" for n in range(100)))
    assert len(saved["questions"]) == 100
    refused(repo, 100, "checkpoint", "--question", "One more")


def test_the_length_of_a_summary(repo):
    repo.load(record("x-1", status="closed", description="word " * 2000))
    words = ("compact", "x-1", "--apply", "--summary", "-")
    refused(repo, 4000, *words, stdin="s" * 4001)
    accepted(repo, *words, stdin="s" * 4000)
    assert "s" * 4000 in json.dumps(repo.show("x-1"))


def test_the_days_of_stats_and_the_budget_of_a_recap(repo):
    repo.add("x-1")
    accepted(repo, "stats", "--days", "3660")
    refused(repo, 3660, "stats", "--days", "3661")
    accepted(repo, "prime", "--budget", "500")
    refused(repo, 500, "prime", "--budget", "499")


def test_the_depth_and_the_numbers_of_a_value(repo):
    repo.add("x-1")
    most = json.loads(nested(limits.NESTING)) | {"high": 2**64 - 1, "low": -(2**64)}
    words = ("update", "x-1", "--metadata")
    accepted(repo, *words, json.dumps(most))
    repo.drop_index()
    assert accepted(repo, "show", "x-1")[0]["metadata"] == most
    refused(repo, limits.NESTING, *words, nested(limits.NESTING + 1))
    refused(repo, "64 bits", *words, json.dumps({"high": 2**64}))
    refused(repo, "64 bits", *words, json.dumps({"low": -(2**64) - 1}))
    line = '{"id":"x-2","title":"T","metadata":%s}' % nested(1_000_000)  # noqa: UP031
    refused(repo, limits.NESTING, "import", "-", stdin=line)


@pytest.mark.slow
def test_the_size_of_a_value_is_counted_in_bytes(repo):
    text = "é" * (limits.VALUE_BYTES // 2)
    words = ("create", "T", "--body-file", "-")
    refused(repo, limits.VALUE_BYTES, *words, stdin=text + ".")
    name = accepted(repo, *words, stdin=text)["id"]
    repo.drop_index()
    assert accepted(repo, "show", name)[0]["description"] == text


@pytest.mark.slow
def test_input_without_an_end(repo):
    refused(repo, "8 MiB", "create", "T", "--body-file", "/dev/zero")
    refused(repo, "64 MiB", "batch", "--file", "/dev/zero")
    refused(repo, "not enough memory", "import", "/dev/zero")


@pytest.mark.slow
def test_the_size_of_a_record_that_is_written(repo):
    def line(id, size):
        return jsonl(record(id, description="." * limits.VALUE_BYTES, design="." * size))

    def stored(id):
        return int(repo.git("cat-file", "-s", f"{MAIN}:{repo.path_of(id)}"))

    repo.load(record("x-1", description="." * MIB, design="." * MIB))
    room = limits.RECORD_WRITE_BYTES - limits.VALUE_BYTES - (stored("x-1") - 2 * MIB)
    accepted(repo, "import", "-", stdin=line("x-2", room))
    assert stored("x-2") == limits.RECORD_WRITE_BYTES
    refused(repo, limits.RECORD_WRITE_BYTES, "import", "-", stdin=line("x-3", room + 1))
    refused(repo, limits.RECORD_WRITE_BYTES, "comment", "x-2", "One more")


@pytest.mark.slow
def test_the_size_of_a_line_that_is_imported(repo):
    def line(id, size):
        return jsonl(record(id))[:-2].ljust(size - 2) + "}\n"

    assert accepted(repo, "import", "-", stdin=line("x-1", limits.IMPORT_LINE_BYTES))["created"]
    over = line("x-2", limits.IMPORT_LINE_BYTES + 1)
    refused(repo, limits.IMPORT_LINE_BYTES, "import", "-", stdin=over)


def test_the_syntax_errors_in_an_array(repo):
    def array(faults, id):
        return "[\n" + jsonl(record("x-1")) + "{x},\n" * faults + jsonl(record(id)) + "]"

    assert "not read" not in capped(repo, "import", "-", stdin=array(1000, "x-2"), code=1).stdout
    assert "not read" in capped(repo, "import", "-", stdin=array(1001, "x-3"), code=1).stdout
    assert sorted(repo.ids("list")) == ["x-1", "x-2"]


@pytest.mark.slow
def test_the_size_of_a_record_that_is_read(repo):
    repo.write_blobs(
        {
            path_for("a"): padded({"id": "x-1"}, limits.OBJECT_BYTES),
            path_for("b"): padded({"id": "x-2"}, limits.OBJECT_BYTES + 1),
        }
    )
    for backend in ("pygit2", "plumbing"):
        repo.drop_index()
        done = capped(repo, "list", env={"BEADS_BACKEND": backend})
        assert [issue["id"] for issue in json.loads(done.stdout)] == ["x-1"]
        assert f"{limits.OBJECT_BYTES:,}" in done.stderr


@pytest.mark.slow
def test_the_size_of_a_merged_record(pair, remote):
    b = pair[1]
    small = {"title": [2, "b", "From b"]}
    size = limits.OBJECT_BYTES - len(cbor2.dumps(small)) + 1  # the two share one map header
    # The remote borrows this clone's objects, which saves sending them there and back.
    (remote.path / "objects/info/alternates").write_text(f"{b.path}/.git/objects\n")
    b.git("config", "core.compression", "1")
    b.git("update-ref", "refs/theirs", MAIN)
    large = {path_for(d): padded({"id": f"x-{d}"}, size + n) for n, d in enumerate("ab")}
    b.write_blobs(large, "refs/theirs")
    remote.git("update-ref", MAIN, b.git("rev-parse", "refs/theirs"))
    b.write_blobs({path_for(digit): small for digit in "ab"})
    done = capped(b, "sync")
    sizes = [int(b.git("cat-file", "-s", f"{MAIN}:{path_for(digit)}")) for digit in "ab"]
    assert sizes[0] == limits.OBJECT_BYTES and b.show("x-a")["title"] == "From b"
    assert sizes[1] in (size + 1, len(cbor2.dumps(small)))
    assert "past the size limit" in done.stdout + done.stderr


@pytest.mark.slow
def test_the_depth_to_which_folders_are_joined(pair):
    joined, taken_whole = "j/" * limits.TREE_DEPTH, "w/" * (limits.TREE_DEPTH + 1)
    for clone in pair:
        clone.write_blobs({folder + clone.actor: b"." for folder in (joined, taken_whole)})
    pair[0].api.sync()
    accepted(pair[1], "sync")
    sync(*pair)
    paths = pair[0].git("ls-tree", "-r", "--name-only", MAIN).split()
    assert [sum(p.startswith(folder) for p in paths) for folder in (joined, taken_whole)] == [2, 1]


def test_the_largest_stamp(repo):
    stamps = {"a": limits.MAX_TIME - 1, "b": limits.MAX_TIME + 1}
    repo.write_blobs({path_for(d): {"id": [time, "a", f"x-{d}"]} for d, time in stamps.items()})
    assert [issue["id"] for issue in accepted(repo, "list")] == ["x-a"]
    accepted(repo, "update", "x-a", "--title", "The last edit")
    assert repo.read_blob(path_for("a"))["title"][0] < 2**56
    for name in ("x-b", "x-c"):
        before = {key: tuple(value) for key, value in repo.read_blob(path_for("a")).items()}
        accepted(repo, "update", "a" * 32, "--id", name)
        after = {key: tuple(value) for key, value in repo.read_blob(path_for("a")).items()}
        assert merge(before, after)["id"][::2] == (limits.MAX_TIME, name)


def test_the_first_and_the_last_date(repo):
    repo.add("x-1")
    for due in ("0001-01-01T00:00:00Z", "9999-12-31T23:59:59.999999Z"):
        accepted(repo, "update", "x-1", "--due", due.replace("T", " "))
        assert repo.api.get("x-1").due_at == due
    for due in ("0001-01-01 00:00+00:01", "9999-12-31 23:59-00:01"):
        refused(repo, "1 to 9999", "update", "x-1", "--due", due)


@pytest.mark.slow
def test_an_issue_that_a_merge_took_past_the_limit_jams_nothing(world, pair):
    a, b = pair
    a.add("x-small", priority=4)
    sync(a, b)
    for clone in pair:
        clone.api.comment("x-1", clone.actor + "." * 5 * MIB)
        clone.api.attempt("x-1", clone.actor + "." * 4 * MIB)
    sync(a, b)
    api = a.api
    assert api.claim_next(local=True).id == "x-small"
    assert "limit of size" in api.get("x-1").data["blocked_reasons"][0]
    with pytest.raises(LimitExceeded):
        api.comment("x-1", "More")
    assert world.repo().api.import_issues(api.export_text().encode()).created == 2
    api.close("x-1", "Done", check="true")
    api.reopen("x-1", "Not done")
    api.delete("x-1")
    api.restore("x-1")
    a.beads("comments", "x-1", "--remove", api.get("x-1").comments[0]["id"])
    api.comment("x-1", "More")
    assert api.claim_next(local=True).id == "x-1"
