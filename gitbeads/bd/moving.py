"""`sync`, `dolt`, `import` and `export`."""

from __future__ import annotations

from gitbeads.bd import values
from gitbeads.bd.context import Context, change, ignored, option, said, switch
from gitbeads.cli.spec import Argument, Command, Group, Result, command
from gitbeads.errors import NotFound, UsageError
from gitbeads.model.types import Document


def _exchange(context: Context, *flags: str, remote: str | None = None) -> Result:
    """Prompts end every session with this, so having no remote is not a failure."""
    if not (remote or context.tracker.default_remote()):
        return said("There is no remote; the issues are safe in this clone.", {"pushed": 0})
    return context.ours("sync", *flags, *(["--", remote] if remote else []))


@change(
    switch("--no-push --from-main"),
    switch("--flush-only --import-only", "local"),
    switch("--status --dry-run"),
    ignored("--no-pull --squash --full"),
    ignored("--message -m", str),
)
def sync(context: Context, no_push: bool, local: bool, status: bool) -> Result:
    """Runs `git beads sync`."""
    if status:
        pending = context.tracker.has_unsynced_changes()
        text = "There are changes to sync." if pending else "There is nothing to sync."
        return said(text, {"pending": pending})
    if local:
        context.tracker.sync_bd_file()
        return said("Every change is saved in this clone.", {"pushed": 0})
    return _exchange(context, *(["--pull"] if no_push else []))


@change(option("--remote"))
def push(context: Context, remote: str | None) -> Result:
    """Runs `git beads sync`."""
    return _exchange(context, remote=remote)


@change(option("--remote"))
def pull(context: Context, remote: str | None) -> Result:
    """Runs `git beads sync --pull`."""
    return _exchange(context, "--pull", remote=remote)


@change(Argument("name"), Argument("url"))
def add_remote(context: Context, name: str, url: str) -> Result:
    """Sync with a git repository, which becomes a remote of git's if it is none."""
    context.tracker.add_remote(name, url)
    url = context.tracker.remote_addresses()[name]
    return said([f"Added remote {name} → {url}"], {"name": name, "url": url})


@command()
def list_remotes(context: Context) -> Result:
    """List git's remotes, the one that `sync` uses first."""
    chosen, found = context.tracker.default_remote(), context.tracker.remote_addresses()
    remotes = [{"name": n, "url": found[n]} for n in sorted(found, key=lambda n: n != chosen)]
    lines = ["{name} {url}".format(**remote) for remote in remotes]
    return said(lines or ["No remotes configured."], remotes)


@change(Argument("name"), ignored("--force"))
def remove_remote(context: Context, name: str) -> Result:
    """Stop choosing a remote for the issues. Git keeps it, as the code may use it."""
    tracker = context.tracker
    if name not in tracker.remotes():
        raise NotFound(f"remote {name!r} not found", "See `bd dolt remote list`.")
    if tracker.default_remote() == name:
        tracker.set_setting("sync.remote", None)
    if tracker.default_remote() == name:
        context.warn(f"`bd sync` falls back on {name} until `git remote remove {name}`")
    return said([f"Removed remote {name}"], {"name": name, "removed": True})


@command(ignored("--message -m", str))
def nothing_to_do(context: Context) -> Result:
    """Does nothing: there is no server, and each change is a commit."""
    return said("Nothing to do: there is no Dolt server, and each change is a commit.", {})


@change(Argument("file", required=False), option("--input -i"), switch("--dry-run"))
def import_issues(context: Context, file: str | None, input: str | None, dry_run: bool) -> Result:
    """Merge a JSONL export. A line needs only a title."""
    if file and input:
        raise UsageError("the file is named twice", "Use --input or an argument.")
    source = file or input or f"{context.tracker.root}/.beads/issues.jsonl"
    done, ids = context.tracker.import_from_bd(context.read_bytes(source), dry_run=dry_run)
    for problem in done.problems:
        context.warn(f"line {problem.line}: {problem.message}" if problem.line else problem.message)
    data: Document = {"source": source, "created": done.created, "updated": done.updated}
    data |= {"skipped": done.unchanged, "memories": done.memories, "dry_run": dry_run}
    data["ids"] = ids
    text = f"{done.created} created, {done.updated} updated, {done.unchanged} unchanged"
    return said(text + (" (dry run)" if dry_run else ""), data, 0 if done.ok else 1)


@command(
    option("--output -o"),
    switch("--all"),
    switch("--include-infra"),
    switch("--include-memories"),
    ignored("--no-memories"),
)
def export(
    context: Context, output: str | None, all: bool, include_infra: bool, include_memories: bool
) -> Result:
    """Write JSONL that the real bd can import."""

    def is_wanted(record: Document) -> bool:
        if record.get("_type") == "memory":
            return all or include_memories
        hidden = record.get("ephemeral") or record.get("is_template")
        hidden = hidden or (record["issue_type"] in values.INFRASTRUCTURE and not include_infra)
        return record["status"] != "tombstone" and (all or not hidden)

    if output:
        count = context.tracker.export_for_bd(output, is_wanted).issues
        return said([f"Exported {count} records to {output}"], {"path": output, "count": count})
    lines = context.tracker.bd_lines(is_wanted)
    context.json = False  # JSONL, with or without --json
    return Result(None, lambda _: "".join(lines))


@command(ignored("--inspect --dry-run --yes"))
def migrate(context: Context) -> Result:
    """Say where bd still has data. Our own store never needs migrating."""
    left, count = context.tracker.bd_sources(), context.count()
    lines = ["The store needs no migration."]
    lines += [f"`git beads migrate` takes in {', '.join(left)}."] if left else []
    state = {"issue_count": count, "bd_data": left}
    return said(lines, {"registered_migrations": [], "current_state": state, "warnings": []})


COMMANDS: dict[str, Command | Group] = {
    "sync": sync,
    "dolt": Group(
        "",
        {
            "push": push,
            "pull": pull,
            "remote": Group("", {"add": add_remote, "list": list_remotes, "remove": remove_remote}),
            **dict.fromkeys(("commit", "start", "stop", "status"), nothing_to_do),
        },
    ),
    "import": import_issues,
    "export": export,
    "migrate": Group("", {"-": migrate}, "-"),
}
