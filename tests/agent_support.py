"""An agent's host, as far as its hooks can tell."""

import json

from support import run

import gitbeads

ASKED = "Make the parser accept tabs as well as spaces, please"
AGENT = {"CLAUDE_CODE_SESSION_ID": "s-1"}


def agent(clone, session="s-1"):
    return gitbeads.Tracker(clone.path, session=session)


def section(recap, heading):
    """The quoted lines under the heading that starts so, without their mark."""
    blocks = (block.splitlines() for block in recap.split("\n\n"))
    return [line[2:] for first, *rest in blocks if first.startswith(heading) for line in rest]


def said(recap):
    return section(recap, "The conversation")


class Host:
    """Runs the commands that `setup` wrote, as the host of that name would."""

    def __init__(self, clone, name="claude", session="s-1", setup=True):
        self.clone, self.name, self.session = clone, name, session
        self.transcript = clone.path.resolve().parent / f"transcript-{session}.jsonl"
        if setup:
            clone.api.setup_host(name)

    def send(self, event, env=None, **payload):
        """The hook's whole reply."""
        place = {"session_id": self.session, "cwd": str(self.clone.path)}
        place |= {"hook_event_name": event, "transcript_path": str(self.transcript)}
        if self.name == "cursor":
            place = {"conversation_id": self.session, "workspace_roots": [str(self.clone.path)]}
            place["hook_event_name"] = event
        elif self.name == "antigravity":
            place = {"conversationId": self.session, "workspacePaths": [str(self.clone.path)]}
            place |= {"hookEventName": event, "transcriptPath": str(self.transcript)}
        stdin = json.dumps(place | payload)
        done = self.clone.beads("hooks", "agent", self.name, "project", stdin=stdin, env=env)
        assert done.stderr == ""
        return json.loads(done.stdout)

    def context(self, event, **payload):
        """What the hook adds to the agent's context."""
        reply = self.send(event, **payload)
        if steps := reply.get("injectSteps"):
            return steps[0]["systemMessage"]["systemMessage"]
        return next(reversed(reply.get("hookSpecificOutput", reply).values()), "")

    def write(self, *entries):
        """Add to the transcript, once the hooks so far have read it."""
        self.settle()
        with self.transcript.open("a") as file:
            file.writelines(json.dumps(entry) + "\n" for entry in entries)

    def remark(self, text):
        self.write({"type": "assistant", "message": {"content": [{"type": "text", "text": text}]}})

    def shell(self, command, output="", **more):
        return self.tool("Bash", {"stdout": output, **more}, command=command)

    def prompt(self, text):
        return self.context("UserPromptSubmit", prompt=text)

    def tool(self, name, result=None, **given):
        return self.context("PostToolUse", tool_name=name, tool_input=given, tool_response=result)

    def edit(self, name, text="edited"):
        (path := self.clone.path / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        return self.tool("Write", file_path=str(path))

    def fail(self, command, output="It broke"):
        failure = {"tool_input": {"command": command}, "error": f"Exit code 1\n{output}"}
        self.send("PostToolUseFailure", tool_name="Bash", **failure)

    def stop(self, said=""):
        self.send("Stop", last_assistant_message=said)
        self.settle()

    def settle(self):
        self.clone.api.snapshots()

    def start(self):
        return self.context("SessionStart", source="startup")

    def compacted(self):
        self.send("PreCompact", trigger="auto")
        return self.context("SessionStart", source="compact")


def all_bytes(repo):
    """Every file under a git directory, and every object in it or in a repository inside it."""
    folder = repo.path / ".git" if (repo.path / ".git").is_dir() else repo.path
    found = [path.read_bytes() for path in folder.rglob("*") if path.is_file()]
    for store in (folder, *folder.glob("*.git")):
        dump = ("git", f"--git-dir={store}", "cat-file", "--batch-all-objects", "--batch")
        found.append(run(folder, *dump).stdout.encode())
    return b"".join(found)
