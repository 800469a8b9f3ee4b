"""Opening a large review in a real browser. It needs the `test` extra, and chromium on PATH."""

import json
import shutil
import subprocess
import time
from importlib.util import find_spec
from pathlib import Path

from harness import BEADS, ENV, interleave, ratio, table, timed
from landing import with_code

import gitbeads

LINES = 50_000
SHAPES = {"in one file": 1, "in 125 files": 125, "in 2,500 files": 2500}


def _hand_in(clone, name, files):
    """Real Python, as colouring it is part of the work."""
    sources = sorted(Path(gitbeads.__file__).parent.rglob("*.py"))
    lines = [line for source in sources for line in source.read_text().splitlines(True)][:LINES]
    timed(clone, "git", "checkout", "-qb", name, "main")
    size = LINES // files
    for number in range(files):
        (clone / f"new-{number}.py").write_text("".join(lines[number * size :][:size]))
    timed(clone, "git", "add", ".")
    timed(clone, "git", "commit", "-qm", "A large change")
    timed(clone, "git", "push", "-q", "origin", "HEAD")
    tracker = gitbeads.Tracker(clone, actor="bench")
    tracker.request_review(tracker.create(f"Change {files} files", id=name).id)


def board(projects, rounds):
    if not (find_spec("playwright") and (chromium := shutil.which("chromium"))):
        print("\nThe board was not measured: that needs the `test` extra, and chromium.")
        return
    from playwright.sync_api import sync_playwright

    project = min(projects, key=lambda p: abs(p.size - 10_000))
    _, clone = with_code(project, "board")
    for files in SHAPES.values():
        _hand_in(clone, f"large-{files}", files)
    command = [BEADS, "web", "--json", "--port", "0"]
    with (
        subprocess.Popen(command, cwd=clone, env=ENV, stdout=subprocess.PIPE) as server,
        sync_playwright() as playwright,
    ):
        url = json.loads(server.stdout.readline())["url"]
        offline = ["--disable-background-networking", "--disable-component-update"]
        page = playwright.chromium.launch(executable_path=chromium, args=offline).new_page()

        def opened(files):
            """Until its first code is on the screen. A folded file is unfolded for that."""
            page.goto("about:blank")
            began = time.perf_counter()
            page.goto(f"{url}review?id=large-{files}")
            page.locator("#file-0").evaluate("file => file.open = true")
            page.locator(".lines .add").first.scroll_into_view_if_needed()
            return time.perf_counter() - began

        jobs = {}
        for files in SHAPES.values():
            jobs["page", files] = lambda f=files: opened(f)
            jobs["diff", files] = lambda f=files: timed(
                clone, BEADS, "review", "diff", f"large-{f}"
            )
        try:
            took = interleave(jobs, min(rounds, 7))
        finally:
            server.terminate()
    table(
        [f"Opening a review of {LINES:,} lines", "Against", f"{project.size:,}"],
        (
            [shape, "`review diff`", ratio(took["page", n], took["diff", n])]
            for shape, n in SHAPES.items()
        ),
    )
