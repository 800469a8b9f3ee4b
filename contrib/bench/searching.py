"""Search: what loosening it costs, and how often a half-remembered title is found."""

import json
import random
import re
import string
import subprocess
import tempfile
from collections import Counter

from harness import BEADS, ENV, interleave, ratio, table, timed
from replays import DATA

import gitbeads

KINDS = ("another form", "misspelt", "a word added")
QUERIES = 100


def searching(projects, rounds):
    """Each loosened search against the exact one that it is a slip from."""
    pairs = {
        "another form": ("login retry", "logins retried"),
        "a typo": ("login retry", "login retyr"),
        "a typo in a common word": ("error", "erorr"),
        "a word too many": ("login retry parser", "login retry parser zebra"),
        "two typos, in seven words": (
            "fix token cache timeout worker queue schema",
            "fix tokne cache timeout worker queue shcema",
        ),
    }
    jobs = {
        (project.size, text): lambda p=project, t=text: timed(p.a, BEADS, "search", t, "-n", "20")
        for project in projects
        for pair in pairs.values()
        for text in pair
    }
    took = interleave(jobs, rounds)
    sizes = [project.size for project in projects]
    table(
        ["Loosened, against exact", *(f"{size:,}" for size in sizes)],
        (
            [name, *(ratio(took[size, loose], took[size, exact]) for size in sizes)]
            for name, (exact, loose) in pairs.items()
        ),
    )
    if not DATA.is_dir():
        print(f"\nThe queries are skipped: there is no {DATA}.")
        return
    with tempfile.TemporaryDirectory() as folder:
        rows = [
            [
                name,
                *(f"{counts[kind, 'issue']} of {counts[kind, 'asked']}" for kind in KINDS),
                *(str(sum(counts[kind, what] for kind in KINDS)) for what in ("issue", "title")),
            ]
            for name, counts in hits(DATA / "beads-1955.jsonl", folder).items()
        ]
    table(["In the first five", *KINDS, f"of all {QUERIES}", "or one with the same title"], rows)


def another_form(word, chance):
    for ending in ("ing", "ed", "s"):
        if word.endswith(ending) and len(word) - len(ending) > 3:
            return word.removesuffix(ending)
    ending = chance.choice(("s", "ed", "ing"))
    return (word if ending == "s" else word.removesuffix("e")) + ending


def misspelt(word, chance):
    at, letter = chance.randrange(len(word) - 1), chance.choice(string.ascii_lowercase)
    slips = ("", word[at] * 2, letter)
    swapped = word[:at] + word[at + 1] + word[at] + word[at + 2 :]
    typos = [swapped, *(word[:at] + slip + word[at + 1 :] for slip in slips)]
    return chance.choice([typo for typo in typos if typo != word])


def hits(export, root, seed=1):
    """For whole titles, and for three of their words: the queries of each kind, and the hits."""
    records = [r for r in map(json.loads, export.open()) if r.get("status") != "tombstone"]
    subprocess.run(["git", "init", "-q"], cwd=root, env=ENV, check=True)
    tracker = gitbeads.Tracker(root, actor="bench")
    tracker.import_issues(export)
    long_words = {r["id"]: re.findall(r"\b[a-z]{4,}\b", r["title"].lower()) for r in records}
    every_word = [word for words in long_words.values() for word in words]
    results = {}
    for name in ("The whole title", "Three of its words"):
        chance, counts = random.Random(seed), Counter()
        usable = [r for r in records if len(long_words[r["id"]]) >= 3]
        for number, record in enumerate(chance.sample(usable, QUERIES)):
            words = chance.sample(long_words[record["id"]], 3)
            text = record["title"].lower() if name == "The whole title" else " ".join(words)
            kind = KINDS[number % 3]
            if kind == "a word added":
                text += " " + chance.choice(every_word)
            else:
                change = misspelt if kind == "misspelt" else another_form
                text = re.sub(rf"\b{words[0]}\b", change(words[0], chance), text, count=1)
            first = tracker.search(text, limit=5)
            counts[kind, "asked"] += 1
            counts[kind, "issue"] += record["id"] in [issue.id for issue in first]
            counts[kind, "title"] += record["title"] in [issue.title for issue in first]
        results[name] = counts
    return results
