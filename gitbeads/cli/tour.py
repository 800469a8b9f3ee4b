"""The script of `git beads demo`, and the stage that it runs on."""

from __future__ import annotations

import json
import os
import shlex
import shutil
import subprocess
import sys
import tempfile

from gitbeads.cli.style import Style
from gitbeads.errors import BeadsError
from gitbeads.model.types import Document

_PLAN = """\
create "Checkout page" --id shop-epic -t epic -p 1
create "Cart API" --id shop-cart --parent shop-epic -p 1
create "Payment form" --id shop-pay --parent shop-epic --blocked-by shop-cart
create "Receipt email" --id shop-mail --parent shop-epic --blocked-by shop-pay
"""
_BACKLOG = """\
create "Coupon codes" --id shop-coupon --labels night
create "Gift cards" --id shop-gift --labels night --blocked-by shop-coupon
"""
_SCRIPTED_AGENT = """\
if [ ! -f shop-coupon.txt ]; then echo half >shop-coupon.txt; echo Out of memory >&2; exit 1; fi
echo done >>"$BEADS_ISSUE.txt"
"""
#: Sends what Claude Code's hooks would, and then waits to be killed.
_AGENT = """
import json, subprocess, sys

def hook(event, **more):
    payload = json.dumps({"hook_event_name": event, "session_id": "killed", "cwd": ".", **more})
    command = [sys.executable, "-P", "-m", "gitbeads", "hooks", "agent", "claude"]
    subprocess.run(command, input=payload.encode(), stdout=subprocess.DEVNULL)

hook("UserPromptSubmit", prompt="Round cart totals to whole cents")
hook("Stop", last_assistant_message="round() did not work, because 2.675 is stored as 2.67499. "
     "Shall I store prices as integers?")
hook("UserPromptSubmit", prompt="No, never change the schema. Use Decimal.")
todos = [{"content": "Use Decimal in total()", "status": "in_progress"}]
hook("PostToolUse", tool_name="TodoWrite", tool_input={"todos": todos})
with open("cart.py", "w") as file:
    file.write("def total(prices):")
hook("PostToolUse", tool_name="Write", tool_input={"file_path": "cart.py"})
hook("PostToolUse", tool_name="Bash", tool_input={"command": "pytest | tail -1"},
     tool_response={"stdout": "1 failed, 41 passed"})
print(flush=True)
sys.stdin.read()
"""


class Stage:
    """A bare remote and its clones, sealed from the user's own git config."""

    def __init__(self, folder: str, quiet: bool) -> None:
        self.folder = folder
        self.steps: list[Document] = []
        self._quiet = quiet
        self._style = Style(1)
        self.env = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith(("BEADS_", "GIT_"))
        } | {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}

    def _print(self, *lines: str) -> None:
        if not self._quiet:
            sys.stdout.write("".join(line + "\n" for line in lines))
            sys.stdout.flush()

    def say(self, text: str) -> None:
        self._print("", self._style(f"# {text}", "bold"))

    def clone(self, who: str) -> None:
        self.quietly("", "git", "clone", "-q", "remote.git", who)
        self.quietly(who, "git", "config", "user.name", who)
        self.quietly(who, "git", "config", "user.email", f"{who}@example.com")
        # Nothing may be left running when the demo deletes its folder.
        self.quietly(who, "git", "config", "beads.trailpush", "false")
        self.quietly(who, "git", "config", "beads.newsinterval", "0")

    def commit(self, who: str, message: str, **files: str) -> None:
        for name, text in files.items():
            with open(os.path.join(self.folder, who, f"{name}.py"), "w") as file:
                file.write(text + "\n")
            self.quietly(who, "git", "add", f"{name}.py")
        self.quietly(who, "git", "commit", "-qm", message)
        self.quietly(who, "git", "push", "-q", "--no-verify", "origin", "HEAD")

    def quietly(self, who: str, *words: str, stdin: str = "", code: int = 0) -> str:
        done = subprocess.run(
            [sys.executable, "-P", "-m", "gitbeads", *words[2:]]
            if words[:2] == ("git", "beads")
            else words,
            cwd=os.path.join(self.folder, who),
            env=self.env | {"PYTHONIOENCODING": "utf-8"},
            input=stdin,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
        )
        if done.returncode != code:
            raise BeadsError(f"`{shlex.join(words)}` failed in the demo: {done.stdout.strip()}")
        return done.stdout

    def tool_call(self, who: str) -> None:
        """Send what Claude Code's hook would, and show what the agent is told."""
        event = {"hook_event_name": "PostToolUse", "session_id": who, "tool_name": "Grep"}
        words = ("git", "beads", "hooks", "agent", "claude")
        reply = json.loads(self.quietly(who, *words, stdin=json.dumps(event)))
        told = reply["hookSpecificOutput"]["additionalContext"]
        self._print(*self._style.block(told))
        self.steps.append({"who": who, "command": shlex.join(words), "output": told})

    def run(self, who: str, command: str, stdin: str = "", code: int = 0) -> str:
        prompt = self._style(f"{who}$", "green" if who == "agent-a" else "magenta")
        self._print(f"{prompt} {command}" + (f" <<EOF\n{stdin}EOF" if stdin else ""))
        output = self.quietly(who, *shlex.split(command), stdin=stdin, code=code)
        self._print(*self._style.block(output) if output else ())
        self.steps.append({"who": who, "command": command, "output": output})
        return output


def play(*, keep: bool, quiet: bool) -> list[Document]:
    stage = Stage(tempfile.mkdtemp(prefix="gitbeads-demo-"), quiet)
    try:
        _script(stage)
    finally:
        if not keep:
            shutil.rmtree(stage.folder, ignore_errors=True)
    stage.say(
        f"The repositories are in {stage.folder}"
        if keep
        else "Try it in your own repository: git beads up"
    )
    return stage.steps


def _script(stage: Stage) -> None:
    a, b = "agent-a", "agent-b"
    stage.quietly("", "git", "init", "-q", "--bare", "-b", "main", "remote.git")
    stage.clone(a)
    stage.say("One agent plans a feature, and shares the plan through the ordinary git remote.")
    stage.run(a, "git beads init --prefix shop")
    stage.run(a, "git beads batch", _PLAN)
    stage.run(a, "git beads sync")

    stage.clone(b)
    stage.say("Another makes a plain clone, and asks what can be started.")
    stage.run(b, "git beads init")
    stage.run(b, "git beads ready --type task")
    stage.run(b, "git beads blocked")

    stage.say("Offline, both change the same issue.")
    stage.run(a, "git beads update pay --priority 0 --append-notes 'Cards first.'")
    stage.run(b, "git beads update pay --add-label frontend --append-notes 'Needs 3-D Secure.'")
    stage.run(b, "git beads close cart --reason 'Shipped with tests'")

    stage.say("They sync. Edits merge field by field, so nothing conflicts and nothing is lost.")
    for who in (a, b, a):
        stage.run(who, "git beads sync")
    stage.run(a, "git beads show pay")

    stage.say("Both clones hold the same tree, and no branch or file was touched.")
    for who in (a, b):
        stage.run(who, "git rev-parse refs/beads/main^{tree}")
    stage.run(a, "git for-each-ref --format=%(refname)")

    stage.say("An agent takes work, hits a wall, and notes where it is.")
    stage.run(a, "git beads claim --next")
    stage.run(a, "git beads attempt pay 'The hosted form breaks our CSP' --failed")
    stage.run(a, "git beads checkpoint --next 'Try the tokenising API'")
    stage.run(a, "git beads sync")

    stage.say("Its machine is replaced. In a plain new clone, one command brings the work back.")
    shutil.rmtree(os.path.join(stage.folder, a))
    stage.clone(a)
    stage.run(a, "git beads up")
    _fleet(stage, a, b)
    _crash(stage, b)
    _night(stage, "lead")


def _fleet(stage: Stage, a: str, b: str) -> None:
    lead, files = "lead", {a: "pay", b: "tax"}
    stage.clone(lead)
    stage.commit(lead, "Start the shop", money="def cents(price):\n    return int(price * 100)")
    stage.quietly(lead, "git", "beads", "init")
    stage.quietly(a, "git", "beads", "claim", "pay", "--force")
    stage.quietly(b, "git", "beads", "create", "Sales tax", "--id", "shop-tax")
    stage.say("A lead comments while an agent works.")
    stage.run(lead, "git beads comment pay 'Call the helper to_cents, not cents'")
    stage.quietly(lead, "git", "beads", "sync")
    stage.quietly(a, "git", "fetch", "-q")  # as happens in the background
    stage.say("After the agent's next tool call, its host's hook adds this to its context.")
    stage.tool_call(a)

    stage.say(
        "Two agents hand in branches. Each passes alone, but one renames what the other uses."
    )
    for who, name in files.items():
        stage.quietly(who, "git", "fetch", "-q")
        stage.quietly(who, "git", "checkout", "-qb", name, "origin/main")
    stage.commit(a, "Rename cents", money="def to_cents(price):\n    return int(price * 100)")
    stage.commit(b, "Add the tax", tax="from money import cents")
    for who, name in files.items():
        stage.run(who, f"git beads review request {name}")
        stage.quietly(who, "git", "beads", "sync")
    stage.run(lead, "git beads review diff pay")
    stage.quietly(lead, "git", "beads", "review", "approve", "shop-pay", "shop-tax")
    stage.say("The lead approves both. Each merge is tested, so one lands and the other goes back.")
    stage.env["PYTHON"] = sys.executable
    check = 'for file in *.py; do "$PYTHON" $file 2>&1 | tail -1 || exit; done'
    stage.run(lead, f"git beads land --check {shlex.quote(check)}", code=1)
    stage.run(b, "git beads news")


def _crash(stage: Stage, who: str) -> None:
    stage.say("Another agent keeps no notes, and never runs a command of ours. Its host has hooks.")
    stage.run(who, "git beads setup claude")
    stage.say("It meets a dead end, is given a rule, sees a test fail, and is killed in mid-edit.")
    with subprocess.Popen(
        [sys.executable, "-P", "-c", _AGENT],
        cwd=os.path.join(stage.folder, who),
        env=stage.env,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
    ) as agent:
        assert agent.stdout is not None
        agent.stdout.readline()
        agent.kill()
    stage.say("The next session is told the rule, the dead end and the state of the work.")
    stage.run(who, "git beads prime --session next")


def _night(stage: Stage, lead: str) -> None:
    stage.say("In the evening, the lead leaves two issues to a run. One waits for the other.")
    stage.run(lead, "git beads batch", _BACKLOG)
    stage.say("Its agent here is a scripted one, and no model. It crashes once, half way through.")
    with open(os.path.join(stage.folder, "scripted-agent.sh"), "w") as file:
        file.write(_SCRIPTED_AGENT)
    check = shlex.quote("grep -q done $BEADS_ISSUE.txt")
    stage.run(
        lead, f"git beads run --label night --check {check} --land -- sh ../scripted-agent.sh"
    )
