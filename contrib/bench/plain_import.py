"""The least that an import must do: parse each line, store it as CBOR in git, and index its text.

Run it in an empty repository, with the path of a JSONL file.
"""

import json
import sqlite3
import subprocess
import sys

import cbor2
from blake3 import blake3


def main(path):
    with open(path, encoding="utf-8") as file:
        issues = [json.loads(line) for line in file]
    stream = [b"commit refs/plain\ncommitter plain <p@example.com> 0 +0000\ndata 0\n"]
    for issue in issues:
        name, data = blake3(issue["id"].encode()).hexdigest(16), cbor2.dumps(issue, canonical=True)
        stream.append(f"M 100644 inline {name[:2]}/{name}\ndata {len(data)}\n".encode() + data)
    subprocess.run(["git", "fast-import", "--quiet"], input=b"\n".join(stream), check=True)
    with sqlite3.connect(".git/plain.sqlite") as db:
        db.execute("CREATE VIRTUAL TABLE words USING fts5 (id, title, body)")
        db.executemany(
            "INSERT INTO words VALUES (?, ?, ?)",
            ((one["id"], one["title"], one.get("description", "")) for one in issues),
        )


if __name__ == "__main__":
    main(sys.argv[1])
