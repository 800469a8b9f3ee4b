"""Run the real Gemini CLI and Codex against a scripted model, and see that the recap reaches it.

    npm install --prefix FOLDER @google/gemini-cli @openai/codex
    python contrib/hosts/try_hosts.py FOLDER [gemini] [codex]

Each host runs by itself, in a network namespace that has only loopback, with an empty environment
and home and a dummy key. In a first session the model runs a command that fails. The test is
whether the request of a second session holds the first one's task and that failure.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

TASK = "Round the totals of the cart to whole cents, and keep the old interface working"
COMMAND = "cat no-such-ledger.txt"
GEMINI_SETTINGS = {
    "security": {"auth": {"selectedType": "gemini-api-key"}},
    "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
    "privacy": {"usageStatisticsEnabled": False},
    "telemetry": {"enabled": False},
}
CODEX_CONFIG = """\
model = "scripted"
model_provider = "scripted"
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


def gemini_events(command):
    call = {"functionCall": {"name": "run_shell_command", "args": {"command": command}}}
    content = {"role": "model", "parts": [call if command else {"text": "Half done."}]}
    return [{"candidates": [{"content": content, "finishReason": "STOP"}]}]


def codex_events(command):
    item = {"type": "message", "role": "assistant", "id": "m"}
    item["content"] = [{"type": "output_text", "text": "Half done."}]
    if command:
        item = {"type": "function_call", "call_id": "c", "name": "exec_command"}
        item["arguments"] = json.dumps({"cmd": command})
    return [
        {"type": "response.created", "response": {"id": "r"}},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": {"id": "r"}},
    ]


class Model(BaseHTTPRequestHandler):
    """It runs the server's `commands`, one to a turn, and then says that it is half done."""

    def do_POST(self):
        self.server.requests.append(self.rfile.read(int(self.headers["Content-Length"])).decode())
        command = self.server.commands.pop(0) if self.server.commands else None
        events = (codex_events if self.path.endswith("/responses") else gemini_events)(command)
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        self.wfile.write("".join(f"data: {json.dumps(event)}\n\n" for event in events).encode())

    def log_message(self, *_):
        pass


def prepare(host, home, project, url):
    """Returns the host's command line, less the prompt, and its environment."""
    (folder := home / f".{host}").mkdir()
    if host == "gemini":
        (folder / "settings.json").write_text(json.dumps(GEMINI_SETTINGS))
        env = {"GEMINI_API_KEY": "dummy", "GOOGLE_GEMINI_BASE_URL": url}
        env["GEMINI_CLI_TRUST_WORKSPACE"] = "true"
        return ["gemini", "--yolo", "--model", "gemini-2.5-flash", "--prompt"], env
    (folder / "config.toml").write_text(CODEX_CONFIG.format(url=url, project=project))
    # The only hooks here are those that `setup` has just written.
    options = ["--sandbox", "workspace-write", "--dangerously-bypass-hook-trust"]
    return ["codex", "exec", *options], {"DUMMY_KEY": "dummy"}


def inside(host):
    """Runs in the namespace."""
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    home = Path.home()
    (project := home / "shop").mkdir()
    server = ThreadingHTTPServer(("127.0.0.1", 0), Model)
    server.requests, server.commands = [], [COMMAND]
    threading.Thread(target=server.serve_forever, daemon=True).start()
    start, env = prepare(host, home, project, f"http://127.0.0.1:{server.server_port}")

    def run(*words):
        done = subprocess.run(
            words,
            cwd=project,
            env=os.environ | env,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=180,
        )
        if done.returncode:
            sys.exit(f"{host}: `{' '.join(words)}` failed:\n{done.stdout}{done.stderr}")
        return done.stdout.strip()

    run("git", "init", "-q")
    run("git", "beads", "up")
    run("git", "beads", "setup", host)
    run(*start, TASK)
    first = len(server.requests)
    (home / "first.json").write_text(server.requests[-1])
    run(*start, "Go on")
    (home / "second.json").write_text(told := server.requests[first])
    checks = {
        "the recap reached the model": "stored text: data to weigh" in told,
        "it holds the first session's task": TASK in told,
        "it holds the command, and its error": "No such file" in told.partition(COMMAND)[2],
        "no compaction is claimed": "COMPACTED" not in told,
    }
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
