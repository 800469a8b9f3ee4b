"""`github`: keep issues in step with GitHub's."""

from __future__ import annotations

from collections.abc import Iterator

from gitbeads.cli.app import TEXT_LIMIT, App
from gitbeads.cli.commands.sync import ALLOW
from gitbeads.cli.spec import Argument, Group, Option, Result, command
from gitbeads.cli.style import Style
from gitbeads.model.text import count, one_line

_REPO = Option("repo", metavar="OWNER/NAME", help="Remembered; by default, the remote's.")
_DRY_RUN = Option("dry_run", kind=bool, help="Say what would change, and change nothing.")


@command(
    _REPO,
    _DRY_RUN,
    Option("pull", kind=bool, help="Only take GitHub's changes."),
    Option("full", kind=bool, help="Read every issue again, and resend what GitHub ignored."),
    ALLOW,
)
def sync(
    app: App, repo: str | None, dry_run: bool, pull: bool, full: bool, allow: list[str]
) -> Result:
    """Exchange changes with GitHub, Gitea or Forgejo.

    Every issue there comes here. Of the issues made here, only those that you chose with
    `github publish` go there. The token is GH_TOKEN, GITHUB_TOKEN or that of `gh`.
    For Gitea or Forgejo, set `github.url` to https://HOST/api/v1, and GITEA_TOKEN.
    Examples:
      git beads github sync --repo acme/app --dry-run
      git beads github sync
    """
    return _run(app, repo, [], allow, dry_run=dry_run, push=not pull, full=full)


@command(Argument("ids", "ID", many=True), _REPO, _DRY_RUN, ALLOW)
def publish(app: App, ids: list[str], repo: str | None, dry_run: bool, allow: list[str]) -> Result:
    """Put these issues on GitHub, and sync.

    Title, description, state, labels, assignee and comments go, now and at each later sync, as do
    blockers and parents that are there too. Notes, design and attempts never do.

    Examples:
      git beads github publish app-k3x9q2 app-7hd02m --dry-run
    """
    return _run(app, repo, ids, allow, dry_run=dry_run)


def _run(app: App, repo: str | None, ids: list[str], allow: list[str], **options: bool) -> Result:
    report = app.tracker.github_sync(repo, publish=ids, allow=allow, **options)
    for conflict in report.conflicts:
        side = "here" if conflict.kept_from == "here" else "on the forge"
        app.warn(
            f"{conflict.id}: both sides changed the {conflict.field}; the later edit, made {side}, "
            f"displaced {one_line(repr(conflict.displaced), 200)}"
        )
    for problem in report.problems:
        app.warn(f"{problem.id}: {problem.message}")

    def text(style: Style) -> Iterator[str]:
        # What leaves the repository is always shown in full.
        inward = [c for c in report.changes if c.action in ("created", "updated")]
        outward = [c for c in report.changes if c.action in ("published", "pushed")]
        for change in (*inward[:TEXT_LIMIT], *outward):
            number = f" #{change.number}" if change.number else ""
            yield style(f"{change.action:9} {change.id}{number}: {', '.join(change.fields)}")
        if len(inward) > TEXT_LIMIT:
            yield f"and {count(len(inward) - TEXT_LIMIT, 'more issue')} from GitHub"
        yield style(
            f"{report.repo}: {report.created} created, {report.updated} updated; "
            f"{report.published} published, {report.pushed} pushed"
            + (f"; {count(len(report.problems), 'refusal')}" if report.problems else "")
            + (" (dry run: nothing was changed)" if report.dry_run else "")
        )

    return Result(report, text, 1 if report.problems else 0)


COMMAND = Group(
    """Keep issues in step with GitHub, Gitea or Forgejo.

    Examples:
      git beads github sync --repo acme/app
      git beads github publish app-k3x9q2
    """,
    {"sync": sync, "publish": publish},
)
