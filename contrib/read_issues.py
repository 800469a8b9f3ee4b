#!/usr/bin/env python3
"""Print a repository's issues as JSON lines, with nothing but git and cbor2.

A small second implementation of refs_spec.md. Usage: read_issues.py [REF]
"""

import json
import subprocess
import sys

import cbor2

DEFAULTS = {"title": "", "status": "open", "priority": 2, "issue_type": "task"}


def git(*words, stdin=b""):
    return subprocess.run(["git", *words], input=stdin, stdout=subprocess.PIPE, check=True).stdout


def blobs(ref):
    """Each issue's uid and bytes."""
    listed = git("ls-tree", "-r", "--full-tree", ref, "issues/").decode().splitlines()
    files = [line.split(maxsplit=3)[2:] for line in listed if line.endswith(".bead")]
    stream = git("cat-file", "--batch", stdin="".join(f"{oid}\n" for oid, _ in files).encode())
    end = 0
    for _, path in files:
        start = stream.index(b"\n", end) + 1
        end = start + int(stream[end:start].split()[2]) + 1
        yield path[-37:-5], stream[start : end - 1]


def issue(uid, record):
    live = {key: value for key, (_, _, value) in record.items() if value is not None}
    found = {"uid": uid, "id": live["id"]} | {key: live.get(key, DEFAULTS[key]) for key in DEFAULTS}
    is_imported = found["status"] != "open" and record["status"][1] == "import"
    if not is_imported and any(key.startswith("claim/") for key in live):
        found["status"] = "in_progress"
    for register, status in (("closed", "closed"), ("deleted", "tombstone")):
        if register in live:
            found["status"] = status
    keys = [key.split("/", 1) for key in sorted(live) if "/" in key]
    found["labels"] = [name for group, name in keys if group == "label"]
    found["edges"] = [name.split("/") for group, name in keys if group == "dep"]
    return found


def main(ref="refs/beads/main"):
    meta = cbor2.loads(git("cat-file", "blob", f"{ref}:meta"))
    if meta["format"] != "gitbeads":  # a later version may be read, though not written
        sys.exit(f"{ref} is not in the gitbeads format")
    for uid, data in blobs(ref):
        try:
            record = cbor2.loads(data)
            if "id" in record:
                print(json.dumps(issue(uid, record)))
        except (cbor2.CBORDecodeError, AttributeError, KeyError, TypeError, ValueError):
            print(f"{uid} is malformed", file=sys.stderr)


if __name__ == "__main__":
    main(*sys.argv[1:])
