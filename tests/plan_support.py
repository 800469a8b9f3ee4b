"""Plans as each tool writes them, and what importing them has made."""

import json

import pytest

from gitbeads.errors import UnsureMatch


def kiro(tasks):
    lines = (
        f"- [{'x' if done else ' '}] {n}. {title}\n" for n, (title, done) in enumerate(tasks, 1)
    )
    return "# Tea\nBrew it.\n\n" + "".join(lines)


def speckit(tasks):
    lines = (
        f"- [{'x' if done else ' '}] T{n:03} {title}\n" for n, (title, done) in enumerate(tasks, 1)
    )
    return "# Tasks: Tea\n" + "".join(lines)


def headings(tasks):
    lines = (f"### Task {n}: {title}{' ✅' * done}\n" for n, (title, done) in enumerate(tasks, 1))
    return "# Tea\n" + "".join(lines)


def ralph(tasks):
    stories = [
        {"id": f"US-{n}", "title": title, "priority": n, "passes": done}
        for n, (title, done) in enumerate(tasks, 1)
    ]
    return json.dumps({"project": "Tea", "userStories": stories})


every_tool = pytest.mark.parametrize("write", [kiro, speckit, headings, ralph])


def tasks(text):
    """`+` is for a task that is ticked."""
    return [(title.lstrip("+"), title[0] == "+") for title in text.split(", ")]


def take(repo, text, **options):
    (path := repo.path / "PLAN.md").write_text(text)
    report = repo.api.import_issues(path, **options)
    return " ".join(problem.message for problem in report.problems)


def answer(repo, text, unsure):
    """For a copy that is refused until the user says what it is. Afterwards it is plain."""
    tip = repo.tip
    with pytest.raises(UnsureMatch):
        take(repo, text)
    assert repo.tip == tip
    said, tip = take(repo, text, unsure=unsure), repo.tip
    take(repo, text)
    assert repo.tip == tip
    return said


def work(repo):
    return repo.api.issues(all=True, issue_type="task")


def states(repo):
    return sorted((one.title, one.status == "closed") for one in work(repo))


def one(repo, title):
    [found] = [issue for issue in repo.api.issues(all=True) if issue.title == title]
    return found


def ready(repo):
    return sorted(issue.title for issue in repo.api.ready(issue_type="task"))
