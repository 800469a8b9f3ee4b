"""Run the real Gemini CLI and Codex against a scripted model: in a conversation, and in a run.

    npm install --prefix FOLDER @google/gemini-cli @openai/codex
    python contrib/hosts/try_hosts.py FOLDER [gemini] [codex]

Each host runs by itself, in a network namespace that has only loopback, with an empty environment
and home and a dummy key. In a first session the model runs a command that fails. In its next turn
it reports so many tokens that the host compacts the conversation, with a summary that drops the
user's rule. The test is whether the recap then reaches the model, and a second session too.

Then `git beads run` meets a refused key and a usage limit with it, and takes one issue to main.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import threading
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

TASK = "Round the totals of the cart to whole cents, and never change the schema"
COMMAND = "cat no-such-ledger.txt"
FINDING = "The ledger is absent, because the export did not work."
SUMMARY = "<state_snapshot>The zebra is still to be rounded.</state_snapshot>"
#: More than either host lets a conversation grow to.
MANY_TOKENS = 900_000
#: What the model says and runs, and how many tokens it reports, in each reply of the first session.
#: Gemini CLI compresses only whole turns, and only if they are most of the conversation.
SCRIPT = [
    ("", COMMAND, 50),
    (FINDING, "seq 6000", 50),
    ("Half done.", "", 50),
    ("", "echo two", MANY_TOKENS),
    ("", "echo three", 50),
]
ISSUE = "Write the number down, as @notes.txt asks."
#: How each service says that a limit is met, and that a key is wrong.
REFUSALS = {
    "codex": (
        (429, {"type": "usage_limit_reached", "plan_type": "plus", "resets_at": 2_000_000_000}),
        (401, {"message": "Incorrect API key provided", "code": "invalid_api_key"}),
    ),
    "gemini": (
        (
            429,
            {
                "code": 429,
                "message": "Quota exceeded",
                "details": [
                    {
                        "@type": "type.googleapis.com/google.rpc.QuotaFailure",
                        "violations": [{"quotaId": "RequestsPerDay"}],
                    }
                ],
            },
        ),
        (400, {"code": 400, "message": "API key not valid. Please pass a valid API key."}),
    ),
}
GEMINI_SETTINGS = {
    "security": {"auth": {"selectedType": "gemini-api-key"}},
    "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
    "privacy": {"usageStatisticsEnabled": False},
    "telemetry": {"enabled": False},
}
CODEX_CONFIG = """\
model = "scripted"
model_provider = "scripted"
model_auto_compact_token_limit = 200000
check_for_update_on_startup = false
[analytics]
enabled = false
[model_providers.scripted]
name = "scripted"
base_url = "{url}/v1"
env_key = "DUMMY_KEY"
wire_api = "responses"
[projects."{project}"]
trust_level = "trusted"
"""


def gemini_events(text, command, tokens):
    parts = [{"text": text}] if text else []
    if command:
        parts.append({"functionCall": {"name": "run_shell_command", "args": {"command": command}}})
    candidate = {"content": {"role": "model", "parts": parts}, "finishReason": "STOP"}
    usage = {"promptTokenCount": tokens, "totalTokenCount": tokens}
    return [{"candidates": [candidate], "usageMetadata": usage}]


def codex_events(text, command, tokens):
    items = []
    if text:
        content = [{"type": "output_text", "text": text}]
        items.append({"type": "message", "role": "assistant", "content": content})
    if command:
        call = {"type": "function_call", "call_id": uuid.uuid4().hex, "name": "exec_command"}
        items.append(call | {"arguments": json.dumps({"cmd": command})})
    usage = {"input_tokens": tokens, "output_tokens": 0, "total_tokens": tokens}
    return [
        {"type": "response.created", "response": {"id": "r"}},
        *({"type": "response.output_item.done", "item": item} for item in items),
        {"type": "response.completed", "response": {"id": "r", "usage": usage}},
    ]


class Model(BaseHTTPRequestHandler):
    """It plays the server's `script`, and then says that it is half done."""

    def do_POST(self):
        server = self.server
        request = self.rfile.read(int(self.headers["Content-Length"])).decode()
        if server.refusal:
            self.refuse(*server.refusal)
            return
        is_plain = self.path.endswith(":generateContent")  # as Gemini CLI asks for a summary
        if is_plain or "CONTEXT CHECKPOINT COMPACTION" in request:
            server.summaries += 1
            reply = (SUMMARY, "", 50)
        else:
            server.requests.append(request)
            reply = server.script.pop(0) if server.script else ("Half done.", "", 50)
        events = (codex_events if self.path.endswith("/responses") else gemini_events)(*reply)
        stream = "".join(f"data: {json.dumps(event)}\n\n" for event in events)
        self.send_response(200)
        self.send_header("Content-Type", "application/json" if is_plain else "text/event-stream")
        self.end_headers()
        self.wfile.write((json.dumps(events[0]) if is_plain else stream).encode())

    def refuse(self, status, error):
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps({"error": error}).encode())

    def log_message(self, *_):
        pass


def prepare(host, home, project, url):
    """Returns the host's command line, less the prompt; that to resume; and its environment."""
    (folder := home / f".{host}").mkdir()
    if host == "gemini":
        (folder / "settings.json").write_text(json.dumps(GEMINI_SETTINGS))
        env = {"GEMINI_API_KEY": "dummy", "GOOGLE_GEMINI_BASE_URL": url}
        env["GEMINI_CLI_TRUST_WORKSPACE"] = "true"
        start = ["gemini", "--yolo", "--model", "gemini-2.5-flash"]
        return [*start, "--prompt"], [*start, "--resume", "latest", "--prompt"], env
    (folder / "config.toml").write_text(CODEX_CONFIG.format(url=url, project=project))
    # The only hooks here are those that `setup` has just written.
    options = ["--sandbox", "workspace-write", "--dangerously-bypass-hook-trust"]
    start = ["codex", "exec", *options]
    return start, [*start, "resume", "--last"], {"DUMMY_KEY": "dummy"}


def in_a_run(host, server, run, home):
    """Returns its checks. `run` runs a command in the project."""

    def night(*options, code=0):
        own = ["--", "--yolo", "--model", "gemini-2.5-flash"] if host == "gemini" else []
        words = ("git", "beads", "run", "--json", "--land", "--check", "grep -q 42 answer.txt")
        lines = run(*words, *options, "--host", host, *own, code=code).splitlines()
        (home / "run.jsonl").write_text("\n".join(lines))
        return [json.loads(line) for line in lines]

    run("git", "config", "user.name", "Lead")
    run("git", "config", "user.email", "lead@example.com")
    (home / "shop/notes.txt").write_text("Words in a file")
    run("git", "add", ".")
    run("git", "commit", "-qm", "Start")
    run("git", "branch", "-M", "main")
    run("git", "init", "-q", "--bare", "-b", "main", "../remote.git")
    run("git", "remote", "add", "origin", "../remote.git")
    run("git", "push", "-q", "origin", "main")
    run("git", "beads", "create", "Find the answer", "--id", "shop-1", "-d", ISSUE)
    run("git", "beads", "sync")

    limit, bad_key = REFUSALS[host]
    server.refusal = bad_key
    refused = night(code=1)
    server.refusal = limit
    paused = night("--time", "55s")
    server.refusal, server.requests = None, []
    server.script = [("", "echo 42 >answer.txt", 50), ("It is written.", "", 70)]
    end = night()[-1]
    [issue] = json.loads(run("git", "beads", "show", "shop-1", "--json"))
    return {
        "a refused key stops a run": refused[-1]["reason"] == "fault",
        "a usage limit pauses it": any(event["event"] == "paused" for event in paused),
        "neither is blamed on the issue": not any(one["failed"] for one in issue["attempts"]),
        "the issue reached the model": "Write the number down" in server.requests[0],
        "it was not taken for a file to read": "Words in a file" not in server.requests[0],
        "the issue is closed": end["landed"] == ["shop-1"] and issue["status"] == "closed",
        "its work is on main": run("git", "-C", "../remote.git", "show", "main:answer.txt") == "42",
        "its tokens are known": end["cost"]["input_tokens"] == 120,
        "its money is unknown": end["cost"]["usd"] is None,
    }


def inside(host):
    """Runs in the namespace."""
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    home = Path.home()
    (project := home / "shop").mkdir()
    server = ThreadingHTTPServer(("127.0.0.1", 0), Model)
    server.requests, server.script, server.summaries = [], list(SCRIPT), 0
    server.refusal = None
    threading.Thread(target=server.serve_forever, daemon=True).start()
    start, resume, env = prepare(host, home, project, f"http://127.0.0.1:{server.server_port}")

    def run(*words, code=0):
        done = subprocess.run(
            words,
            cwd=project,
            env=os.environ | env,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=180,
        )
        if done.returncode != code:
            sys.exit(f"{host}: `{' '.join(words)}` failed:\n{done.stdout}{done.stderr}")
        return done.stdout.strip()

    run("git", "init", "-q")
    run("git", "beads", "up")
    run("git", "beads", "setup", host)
    run(*start, TASK)
    run(*resume, "Now the refunds")
    first = len(server.requests)
    (home / "first.json").write_text(last := server.requests[-1])
    after = last.partition("COMPACTED at")[2].partition("To work:")[0]
    run(*start, "Go on")
    (home / "second.json").write_text(second := server.requests[first])
    told = second.partition("The last agent here")[2].partition("To work:")[0]
    checks = {
        "the host compacted the conversation": server.summaries and "zebra" in last,
        "no compaction was claimed before": "COMPACTED" not in server.requests[len(SCRIPT) - 2],
        "the recap then reached the model, once": last.count("COMPACTED at") == 1,
        "it has the user's rule": f"User: {TASK}" in after,
        "it has what the agent said in mid-turn": FINDING in after,
        "it has the command, and its error": "No such file" in after.partition(COMMAND)[2],
        "it does not repeat the host's summary": after and "zebra" not in after,
        "a second session is told the rule and the finding": TASK in told and FINDING in told,
        "it is told the host's summary": "zebra" in told,
        "it is told of no compaction": "COMPACTED" not in second,
    }
    checks |= in_a_run(host, server, run, home)
    for name, holds in checks.items():
        print(f"{run(host, '--version')} ({host}): {'ok  ' if holds else 'FAIL'} {name}")
    return not all(checks.values())


def main(folder, *hosts):
    programs = [Path(folder, "node_modules/.bin").resolve(), Path(sys.executable).parent]
    programs += [Path(shutil.which("node")).parent, "/usr/bin", "/bin", "/usr/sbin", "/sbin"]
    failed = False
    for host in hosts or ("gemini", "codex"):
        # Codex wants a home that is not in the system's temporary folder.
        home = tempfile.mkdtemp(prefix=".try-hosts-", dir=Path.cwd())
        env = {"HOME": home, "PATH": os.pathsep.join(map(str, programs))}
        alone = ["unshare", "--net", *(["--map-root-user"] if os.geteuid() else [])]
        if subprocess.call([*alone, sys.executable, __file__, "--inside", host], env=env):
            print(f"{host}: its requests and files are in {home}")
            failed = True
        else:
            shutil.rmtree(home)
    return failed


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    sys.exit(inside(sys.argv[2]) if sys.argv[1] == "--inside" else main(*sys.argv[1:]))
