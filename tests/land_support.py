"""Approved branches, made quickly."""


def hand_in(clone, id, files, *, on="main", push=True, approve=True, **fields):
    """Make an issue and a branch of that name, and have it reviewed. Returns its commit."""
    clone.add(id, **fields)
    clone.git("checkout", "-qb", id, on)
    tip = commit(clone, files, f"Work on {id}")
    if push:
        clone.git("push", "-q", "origin", id)
    clone.api.request_review(id)
    clone.git("checkout", "-q", "main")
    if approve:
        lead(clone).approve(id)
    return tip


def write(clone, files):
    for name, text in files.items():
        (clone.path / name).parent.mkdir(parents=True, exist_ok=True)
        (clone.path / name).write_text(text)


def commit(clone, files, message="More"):
    write(clone, files)
    clone.git("add", "--", *files)
    return clone.commit(message)


def lead(clone):
    return type(clone.api)(clone.path, actor="lead")


def outcomes(report):
    results = report["results"] if isinstance(report, dict) else map(vars, report.results)
    return [(result["id"], result["outcome"]) for result in results]


def files_on(repo, branch="main"):
    return set(repo.git("ls-tree", "-r", "--name-only", branch).split()) - {"readme"}


def history(repo, branch="main"):
    """The commits that the branch has been at, after its first."""
    return repo.git("rev-list", "--first-parent", "--reverse", branch).split()[1:]
