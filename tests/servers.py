"""Real git servers on loopback."""

import base64
import getpass
import json
import os
import shutil
import socket
import subprocess
import tempfile
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.error import HTTPError
from urllib.request import Request, urlopen

import pytest
from support import eventually, run


class HttpRemote:
    """`git http-backend` behind a password."""

    def __init__(self, repository):
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Backend)
        self._server.root = repository.parent
        #: Set this to a number to drop the connection that many bytes into the next push.
        self._server.cut_push_at = None
        address = f"127.0.0.1:{self._server.server_port}/{repository.name}"
        self.url = f"http://agent:sesame@{address}"
        self.url_without_password = f"http://{address}"
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()

    def cut_next_push(self, after_bytes):
        self._server.cut_push_at = after_bytes

    def close(self):
        self._server.shutdown()
        self._server.server_close()


class _Backend(BaseHTTPRequestHandler):
    def do_GET(self):
        body = self._body()
        if self.headers["Authorization"] != "Basic " + base64.b64encode(b"agent:sesame").decode():
            return self._answer(401, ['WWW-Authenticate: Basic realm="git"'], b"")
        path, _, query = self.path.partition("?")
        cut = self.server.cut_push_at if path.endswith("receive-pack") else None
        env = os.environ | {
            "GIT_PROJECT_ROOT": str(self.server.root),
            "GIT_HTTP_EXPORT_ALL": "1",
            "GIT_PROTOCOL": self.headers.get("Git-Protocol", ""),
            "HTTP_CONTENT_ENCODING": self.headers.get("Content-Encoding", ""),
            "CONTENT_TYPE": self.headers.get("Content-Type", ""),
            "REMOTE_USER": "agent",
            "REQUEST_METHOD": self.command,
            "PATH_INFO": path,
            "QUERY_STRING": query,
        }
        done = subprocess.run(
            ["git", "http-backend"], input=body[:cut], env=env, capture_output=True
        )
        if cut is not None:
            self.server.cut_push_at = None
            return None
        head, _, content = done.stdout.partition(b"\r\n\r\n")
        headers = head.decode().splitlines()
        status = next((int(h.split()[1]) for h in headers if h.startswith("Status:")), 200)
        return self._answer(status, headers, content)

    do_POST = do_GET

    def _body(self):
        if self.headers["Transfer-Encoding"] != "chunked":
            return self.rfile.read(int(self.headers.get("Content-Length", 0)))
        chunks = []
        while size := int(self.rfile.readline(), 16):
            chunks.append(self.rfile.read(size + 2)[:-2])
        self.rfile.readline()
        return b"".join(chunks)

    def _answer(self, status, headers, content):
        self.send_response(status)
        for header in (*headers, f"Content-Length: {len(content)}"):
            self.send_header(*header.split(": ", 1))
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *_):
        pass


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def _is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class _Daemon:
    def start(self, port, *command, **options):
        self._child = subprocess.Popen(command, stdout=subprocess.DEVNULL, **options)
        eventually(lambda: self._child.poll() is not None or _is_listening(port), 90)
        assert self._child.poll() is None, f"{command[0]} did not start"

    def close(self):
        self._child.terminate()
        self._child.wait()


class SshRemote(_Daemon):
    """A real sshd, with keys of its own. `command` is the ssh that can log in to it."""

    def __init__(self, repository, folder):
        sshd = shutil.which("sshd", path=f"{os.environ['PATH']}:/usr/sbin")
        if not sshd or (os.geteuid() == 0 and not os.path.isdir("/run/sshd")):
            pytest.skip("sshd is not installed (as root, it also needs the folder /run/sshd)")
        for name in ("host", "user"):
            run(folder, "ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", name)
        port = free_port()
        settings = {
            "ListenAddress": f"127.0.0.1:{port}",
            "HostKey": folder / "host",
            "AuthorizedKeysFile": folder / "user.pub",
            "PasswordAuthentication": "no",
            "StrictModes": "no",
            "PidFile": "none",
        }
        options = [f"-o{key}={value}" for key, value in settings.items()]
        self.start(port, sshd, "-D", "-f", os.devnull, "-E", folder / "log", *options)
        (folder / "known").write_text(f"[127.0.0.1]:{port} {(folder / 'host.pub').read_text()}")
        self.command = f"ssh -F none -i {folder / 'user'} -o UserKnownHostsFile={folder / 'known'}"
        self.url = f"ssh://{getpass.getuser()}@127.0.0.1:{port}{repository}"


class Gitea(_Daemon):
    """A real forge. It refuses to run as root, so then it runs as nobody."""

    def __init__(self, program):
        self._home = tempfile.TemporaryDirectory(prefix="gitbeads-forge-")
        home, port = self._home.name, free_port()
        user = getpass.getuser() if os.geteuid() else "nobody"
        self._address = f"127.0.0.1:{port}"
        with open(f"{home}/app.ini", "w") as file:
            file.write(_GITEA_SETTINGS.format(home=home, port=port, user=user))
        options = {"cwd": home, "env": {"HOME": home, "PATH": os.environ["PATH"], "USER": user}}
        if os.geteuid() == 0:
            program = shutil.copy(program, home)  # nobody may not reach into root's folders
            run(home, "chown", "-R", "nobody", ".")
            options["user"] = "nobody"
        gitea = [program, "--work-path", home, "--config", f"{home}/app.ini"]
        account = ["--username=agent", "--password=open-sesame", "--email=agent@example.com"]
        for words in (
            ["migrate"],
            ["admin", "user", "create", *account, "--must-change-password=false"],
        ):
            subprocess.run([*gitea, *words], check=True, capture_output=True, **options)
        self.start(port, *gitea, "web", **options)

    @property
    def api(self):
        return f"http://{self._address}/api/v1"

    def call(self, path, method="POST", **body):
        login = base64.b64encode(b"agent:open-sesame").decode()
        headers = {"Authorization": f"Basic {login}", "Content-Type": "application/json"}
        content = None if method == "GET" else json.dumps(body).encode()
        with urlopen(Request(f"{self.api}/{path}", content, headers, method=method)) as response:
            return json.loads(response.read() or "null")

    def succeeds(self, path, **body):
        """False while the forge is still working the last push out."""
        try:
            self.call(path, **body)
        except HTTPError as error:
            if error.code not in (404, 405):
                raise
            return False
        return True

    def new_repository(self):
        name = os.urandom(4).hex()
        self.call("user/repos", name=name, private=True, auto_init=True, default_branch="main")
        return f"http://agent:open-sesame@{self._address}/agent/{name}.git"

    def close(self):
        super().close()
        self._home.cleanup()


_GITEA_SETTINGS = """\
RUN_USER = {user}
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {port}
ROOT_URL = http://127.0.0.1:{port}/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
PATH = {home}/forge.db
[security]
INSTALL_LOCK = true
[cron.update_checker]
ENABLED = false
[api]
MAX_RESPONSE_ITEMS = 3
[actions]
ENABLED = false
"""
