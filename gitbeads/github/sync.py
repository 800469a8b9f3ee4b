"""One run of `github sync`: take in GitHub's changes, publish what was chosen, send ours."""

from __future__ import annotations

from collections.abc import Sequence

from gitbeads.engine import keys, remotes
from gitbeads.engine.github_settings import check_pause
from gitbeads.engine.transaction import Transaction
from gitbeads.engine.workspace import Workspace
from gitbeads.errors import AlreadyExists, InvalidInput, NoRemote, ReadOnly, RemoteRefused
from gitbeads.git.lock import write_lock
from gitbeads.github import access, payloads, progress
from gitbeads.github.client import Client, Refusal, not_github
from gitbeads.github.forge import Forge
from gitbeads.github.gitea import Gitea
from gitbeads.github.intake import Intake
from gitbeads.github.pushing import Pusher
from gitbeads.github.report import GitHubReport
from gitbeads.issues.edit import Edit
from gitbeads.model import times
from gitbeads.model.types import Uid

#: A change can show in GitHub's lists a little after its date.
_OVERLAP = 5 * times.MINUTE
#: For how many issues the edges are read before they are committed.
_EDGES_AT_ONCE = 100


def sync(
    space: Workspace,
    repo: str | None = None,
    *,
    publish: Sequence[str] = (),
    push: bool = True,
    dry_run: bool = False,
    full: bool = False,
) -> GitHubReport:
    """Exchange changes with a repository's issues. Of ours, only those in `publish` are added.

    `repo` is OWNER/NAME, and is remembered. `full` reads every issue again.
    """
    space.prepare()
    if publish and not push:
        raise InvalidInput("issues cannot be published without pushing", "Leave out --pull.")
    if push:
        try:
            remotes.require_open(space)
        except NoRemote as error:
            error.hint += " To only read from the forge, add --pull."
            raise
    chosen = space.write(lambda transaction: _choose(transaction, publish))
    url = access.api_url(space)
    name = access.repository(space, url, repo)
    client = Client(
        space,
        url,
        access.token(url, space.repo.setting(f"{keys.BD_PRIVATE}github.token.value")),
        timeout=remotes.time_limit(space.repo),
        pause=float(
            check_pause(space.repo.setting(keys.GITHUB_PAUSE, "0" if access.is_gitea(url) else "1"))
        ),
    )
    if chosen and not dry_run:
        client.require_token()
    if dry_run:
        with space.writer.rehearse() as transaction:
            report = _Run(space, client, url, name, dry_run=True).run(chosen, push, full)
        for notice in transaction.notices:
            space.notify(notice)
        return report
    with progress.alone(space):
        run = _Run(space, client, url, name, dry_run=False)
        if repo:
            with write_lock(space.repo):
                space.repo.configure(keys.GITHUB_REPO, name)
        return run.run(chosen, push, full)


def _choose(transaction: Transaction, typed: Sequence[str]) -> list[Uid]:
    # Links are shared by all branches. Main would take what an overlay hides for an edit.
    if transaction.is_isolated:
        raise ReadOnly(
            "this branch is isolated, and the forge has only one state for each issue",
            "Run it on a branch that is not isolated.",
        )
    edits = [Edit.of(transaction, id) for id in typed]
    for edit in edits:
        if transaction.stays_here(edit.uid):
            raise InvalidInput(
                f"{edit.name} is ephemeral, so it stays in this clone",
                f"Make it permanent first, with `bd update {edit.name} --persistent`.",
            )
    return [edit.uid for edit in edits]


class _Run:
    def __init__(
        self, space: Workspace, client: Client, url: str, name: str, *, dry_run: bool
    ) -> None:
        try:
            about = client.call("GET", f"/repos/{name}")
        except Refusal as error:
            if error.status == 404:
                error.message = f"there is no repository {name}, or the token may not see it"
            raise
        if not isinstance(about, dict) or not {"id", "full_name", "html_url"} <= about.keys():
            raise not_github("no repository")
        if about.get("has_issues") is False:
            raise RemoteRefused(
                f"{name} has issues turned off", "Turn them on, or name another with --repo."
            )
        self._forge = forge = (Gitea if access.is_gitea(url) else Forge)(client, about)
        self._report = GitHubReport(forge.repo, dry_run)
        self._intake = Intake(space, forge, f"{access.web_host(url)}/{about['id']}", self._report)
        self._pusher = Pusher(forge, self._intake)

    def run(self, chosen: list[Uid], push: bool, full: bool) -> GitHubReport:
        intake, state = self._intake, self._intake.progress
        for uid in dict.fromkeys(chosen):
            if uid not in intake.numbers and uid not in state.chosen:
                if (pair := intake.pair(uid)).link.get("issue"):
                    raise AlreadyExists(
                        f"{pair.name} is linked to {pair.link.get('url')}",
                        "An issue is synced with one repository. Name that one with --repo.",
                    )
                state.chosen.append(uid)
        if full:
            state.start_over()
        intake.keep_progress()
        if state.listing:
            self._pull()  # the rest of one that was cut off, which knows nothing of what followed
        self._pull()
        if push:
            self._publish()
            self._pusher.push_all()
        intake.keep_progress()
        return self._report

    def _publish(self) -> None:
        intake, state = self._intake, self._intake.progress
        for uid in state.chosen:
            if uid not in intake.numbers and not intake.pair(uid).issue.get("deleted"):
                self._pusher.publish(uid)
        if self._report.dry_run:
            return
        if state.chosen:
            self._pull()  # shows whether another clone made one of them at the same moment
            state.chosen = []
        for number in sorted(set(state.surplus)):
            self._pusher.close_surplus(number)
        state.surplus = []
        intake.keep_progress()

    def _pull(self) -> None:
        intake, state = self._intake, self._intake.progress
        if not state.listing:
            began = self._forge.client.now // times.SECOND * times.SECOND - _OVERLAP
            state.listing = {"began": times.format_utc(began)} | self._forge.listings(state.since)
        for kind in ("issues", "comments"):
            try:
                for page, following in self._forge.pages(state.listing[kind]):
                    if kind == "issues":
                        intake.take_tickets(payloads.tickets(page))
                    else:
                        intake.take_comments([payloads.comment(raw) for raw in page])
                    state.listing[kind] = following
                    intake.keep_progress()
            except Refusal as error:
                if (kind, error.status) != ("comments", 422):
                    raise
                # GitHub lists only so many of a repository's comments. Each issue has its own list.
                state.unread = sorted({*state.unread, *intake.uids})
        state.since, state.listing = state.listing["began"], {}

        for number, uid in list(state.waiting.items()):
            if uid in intake.numbers or uid in state.chosen:
                if ticket := self._pusher.fetch(int(number)):
                    intake.take_tickets([ticket])
                else:
                    del state.waiting[number]
        while state.unread:
            try:
                intake.take_comments(self._forge.comments(state.unread[-1]))
            except Refusal as error:
                intake.refused(f"#{state.unread[-1]}", error)
            state.unread.pop()
        self._read_edges()
        intake.keep_progress()

    def _read_edges(self) -> None:
        """Last of all, when the issues at both ends are here."""
        intake = self._intake
        while numbers := intake.progress.unlinked[:_EDGES_AT_ONCE]:
            found: dict[int, dict[str, set[int]]] = {number: {} for number in numbers}
            for number in numbers:
                try:
                    found[number] = self._forge.edges(number)
                except Refusal as error:
                    if error.status not in (404, 410):
                        intake.refused(f"#{number}", error)
            intake.take_edges(found)
