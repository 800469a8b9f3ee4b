"""How often an epic's forecast, made when half its children were closed, held in real exports."""

import argparse
import subprocess
import tempfile
from collections import Counter, defaultdict

from gitbeads import Tracker
from gitbeads.model.times import instant
from gitbeads.planning.stats import forecast


def outcomes(issues):
    families = defaultdict(list)
    for issue in issues:
        if issue.parent:
            families[issue.parent].append(issue)
    for children in families.values():
        if len(children) < 4 or not all(child.closed_at for child in children):
            continue
        began = min(instant(child.created_at) for child in children)
        closed = sorted(instant(child.closed_at) for child in children)
        half = len(closed) // 2
        if ahead := forecast(len(closed) - half, half, closed[half - 1] - began):
            took = closed[-1] - closed[half - 1]
            yield (
                "before"
                if took < ahead["earliest"]
                else "after"
                if took > ahead["latest"]
                else "within"
            )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("exports", nargs="+", help="JSONL files")
    found = Counter()
    for path in parser.parse_args().exports:
        with tempfile.TemporaryDirectory(prefix="gitbeads-forecasts-") as folder:
            subprocess.run(["git", "init", "-q", folder], check=True)
            tracker = Tracker(folder)
            tracker.import_issues(path)
            found.update(outcomes(tracker.issues(all=True)))
    print(", ".join(f"{found[word]} {word}" for word in ("before", "within", "after")), "the range")


if __name__ == "__main__":
    main()
