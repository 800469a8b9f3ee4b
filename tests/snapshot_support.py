"""Files and filters for the tests of snapshots."""


def lines(**replaced):
    """Thirty numbered lines; `l5="x"` replaces the fifth."""
    return "".join(f"{replaced.get(f'l{n}', f'line {n}')}\n" for n in range(1, 31))


def write(clone, path, content, mode=None):
    file = clone.path / path
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(content.encode() if isinstance(content, str) else content)
    if mode:
        file.chmod(mode)


def read(clone, path):
    return (clone.path / path).read_bytes().decode()


def commit_all(clone):
    clone.git("add", "-A")
    return clone.commit()


def wipe(clone):
    clone.git("reset", "-q", "--hard")
    clone.git("clean", "-fdq")


def save_and_wipe(clone):
    snapshot = clone.api.save_snapshot()
    wipe(clone)
    return snapshot


def status(clone):
    return [line.strip() for line in clone.git("status", "--porcelain").splitlines()]


def encrypt(clone, pattern):
    """As with git-crypt, what git keeps of such a file cannot be merged by lines."""
    clone.git("config", "filter.crypt.clean", "gzip -n")
    clone.git("config", "filter.crypt.smudge", "gzip -d")
    clone.git("config", "filter.crypt.required", "true")
    write(clone, ".gitattributes", f"{pattern} filter=crypt\n")
