"""What counts as a credential, and what does not."""

import json
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from secret_shapes import DOUBTFUL, HARMLESS, shapes
from support import DATA, needs_data, run

from gitbeads.engine import credentials
from gitbeads.git.repo import Repo
from gitbeads.model import events
from gitbeads.model.events import Event
from gitbeads.sessions import intake

SHAPES = list(shapes(seed=1))


@pytest.fixture(scope="module")
def clone(tmp_path_factory):
    folder = tmp_path_factory.mktemp("clone")
    run(folder, "git", "init")
    return Repo.find(str(folder))


def test_every_shape_is_found_and_redacted():
    missed = [
        text
        for text, secret in SHAPES
        if secret in credentials.redact(text)
        or not credentials.is_in(text)
        or not any(secret in found for found in credentials.found_in(text))
    ]
    assert missed == []


def test_what_is_found_is_the_secret_alone():
    text = "mysql -pTulip7meadow shop; curl 'https://a.example/?password=Fern8hollow&b=1'\n" * 2
    assert credentials.found_in(text) == ["Tulip7meadow", "Fern8hollow"]
    assert credentials.redact(text).startswith("mysql -p[redacted] shop; curl")


def test_harmless_text_is_left_alone():
    assert [text for text in HARMLESS if credentials.redact(text) != text] == []
    assert credentials.found_in("\n".join(HARMLESS)) == []


@pytest.mark.parametrize("text", DOUBTFUL)
def test_a_doubtful_value_is_redacted_but_holds_nothing_back(text):
    assert credentials.REDACTED in credentials.redact(text)
    assert not credentials.is_in(text)


@settings(max_examples=300, deadline=None)
@given(
    st.lists(
        st.sampled_from([text for text, _ in SHAPES] + HARMLESS)
        | st.sampled_from([" ", "\n", "'", '"', "=", ":", "@", "\\", "İ", "\ud800"])
        | st.text(max_size=5),
        max_size=6,
    ).map("".join)
)
def test_redacting_leaves_nothing_to_find(text):
    clean = credentials.redact(text)
    assert credentials.found_in(clean) == []
    assert credentials.redact(clean) == clean
    assert all(found and found in text for found in credentials.found_in(text))


def test_a_secret_is_found_anywhere_in_a_long_text():
    filler = "Ünïcödé İ words of no interest. " * 10_000
    long_token = "aB3" * 2000
    text = f"{filler}\nPASSWORD=Tulip7meadow {filler} API_KEY={long_token} {filler}"
    assert credentials.found_in(text) == ["Tulip7meadow", long_token]


def test_a_vendors_prefix_inside_an_encoded_file_holds_nothing_back():
    noise = "Kq3Zx8Vb1Nm7Lp0Rt5Yw2Hd9" * 2
    assert credentials.found_in(f"{noise}+AI" + f"za{noise}") == []


def test_a_cut_does_not_part_a_secret_from_its_name(clone):
    filler = "".join(f"line {n} of the output\n" for n in range(3000))
    output = f"{filler}mysql {'--verbose ' * 20}\\\n  -pTulip7meadow error\n{filler}"
    told = [Event(events.COMMAND, "make", output, outcome=events.FAILED)]
    [kept] = intake.new_events(clone, [], [], told, is_reread=False)
    assert "Tulip7meadow" not in json.dumps(kept.stored())


def test_an_ordinary_write_loads_no_rule_set(repo):
    title = "Refresh the token in src/auth/password_reset.py, as of " + "3f786850e3" * 4
    code = "import sys; from gitbeads.cli import main; main.run(sys.argv[1:]); print(*sys.modules)"
    loaded = run(repo.path, sys.executable, "-c", code, "create", title).stdout.split()
    assert "detect_secrets" not in loaded


def texts_in(value):
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from texts_in(item)
    elif isinstance(value, str):
        yield value


@needs_data
def test_real_issues_and_conversations_hold_nothing_back():
    paths = [DATA / "beads-1955.jsonl", *DATA.glob("conversations/*.jsonl")]
    records = [json.loads(line) for path in paths for line in path.read_bytes().splitlines()]
    assert [found for text in texts_in(records) for found in credentials.found_in(text)] == []
