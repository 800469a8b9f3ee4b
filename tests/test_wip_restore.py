"""A restore is a merge."""

import json
import os
import shutil
import signal
import subprocess

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from snapshot_support import commit_all, encrypt, lines, read, save_and_wipe, status, wipe, write
from support import BEADS, World, eventually, script

from gitbeads import errors
from gitbeads.model import times
from gitbeads.sessions.snapshots import disk, saving

LARGE = b"x" * (saving.FILE_BYTES + 1)


@pytest.fixture
def project(repo):
    repo.commit(f=lines(), g="other\n")
    return repo


def mode(clone, path):
    return (clone.path / path).stat().st_mode & 0o777


def forget_old_commits(clone):
    clone.git("reflog", "expire", "--expire=now", "--all")
    clone.git("gc", "-q", "--prune=now")


def test_later_commits_and_todays_edits_are_kept(project):
    write(project, "f", lines(l5="saved"))
    save_and_wipe(project)
    project.commit(f=lines(l15="committed"))
    write(project, "f", lines(l15="committed", l25="today"))
    assert project.api.restore_snapshot().conflicts == []
    assert read(project, "f") == lines(l5="saved", l15="committed", l25="today")
    assert status(project) == ["M f"]


@pytest.mark.parametrize("forget", [False, True])
def test_an_amended_commit_is_not_brought_back(project, forget):
    project.git("switch", "-qc", "work")
    project.commit(f=lines(l15="first try"), junk="junk")
    write(project, "f", lines(l5="saved", l15="first try"))
    save_and_wipe(project)
    project.git("reset", "-q", "--hard", "main")
    project.commit("again", f=lines(l15="second try"))
    if forget:
        forget_old_commits(project)
    assert project.api.restore_snapshot().files == ["f"]
    assert read(project, "f") == lines(l5="saved", l15="second try")


@pytest.mark.parametrize("path", ["f", "a.vault"])
@pytest.mark.parametrize("is_renamed", [False, True])
def test_work_that_was_committed_and_taken_out_stays_out(project, path, is_renamed):
    def without_12(**replaced):
        return lines(**replaced).replace("line 12\n", "")

    encrypt(project, "*.vault")
    write(project, path, lines())
    commit_all(project)
    write(project, path, without_12(l5="kept", l20="debug", l28="never committed"))
    project.api.save_snapshot()
    project.commit(**{path: without_12(l5="kept", l20="debug")})
    if is_renamed:
        project.git("mv", path, path := f"moved-{path}")
        project.commit()
    project.commit(**{path: lines(l5="kept")})
    report = project.api.restore_snapshot()
    if not (is_renamed and "vault" in path):  # git cannot tell that an encrypted file is similar
        assert read(project, path) == lines(l5="kept", l28="never committed")
        assert (report.conflicts, len(report.left_out)) == ([], 1)
    assert "debug" not in read(project, path)


@pytest.mark.parametrize("fate", ["revert", "reset"])
def test_every_kind_of_committed_work_comes_back_after_a_reset_but_not_a_revert(project, fate):
    project.commit(moved=lines(l1="moved"), run="script", image="\0old")
    project.git("mv", "moved", "there")
    (project.path / "g").unlink()
    (project.path / "run").chmod(0o755)
    for path, content in {"empty": "", "image": "\0new", "f": lines(l5="staged")}.items():
        write(project, path, content)
    project.git("add", "f")
    write(project, "f", lines(l5="staged", l20="on disk"))
    project.api.save_snapshot()
    commit_all(project)
    tree = project.git("write-tree")
    project.git(
        *(["revert", "--no-edit", "HEAD"] if fate == "revert" else ["reset", "--hard", "@~"])
    )
    assert project.api.restore_snapshot().conflicts == []
    project.git("add", "-A")
    assert status(project) == [] if fate == "revert" else project.git("write-tree") == tree


def test_commits_that_a_rebase_copied_are_not_later_ones(project):
    project.git("switch", "-qc", "work")
    project.commit(f=lines(l5="first"))
    project.commit(f=lines(l5="second"))
    write(project, "f", lines(l5="first"))
    save_and_wipe(project)
    project.git("switch", "-q", "main")
    project.commit(f=lines(l25="upstream"))
    project.git("rebase", "main", "work")
    assert project.api.restore_snapshot().left_out == []
    assert read(project, "f") == lines(l5="first", l25="upstream")


def test_a_staged_rename_is_staged_whole_and_with_later_commits(project):
    project.git("mv", "f", "moved")
    write(project, "moved", lines(l25="on disk"))
    write(project, "g", "staged with it\n")
    project.git("add", "g")
    save_and_wipe(project)
    project.commit(f=lines(l5="committed"))
    previous = project.api.restore_snapshot().previous["id"]
    assert status(project) == ["M  g", "RM f -> moved"]
    assert project.git("show", ":moved") == lines(l5="committed").strip()
    assert read(project, "moved") == lines(l5="committed", l25="on disk")
    project.api.restore_snapshot(previous)
    assert status(project) == []


def test_a_restore_prefers_its_own_branch_and_names_another(project):
    write(project, "f", lines(l5="saved"))
    save_and_wipe(project)
    project.git("switch", "-qc", "hotfix")
    write(project, "g", "hotfix")
    save_and_wipe(project)
    project.git("switch", "-q", "main")
    assert project.api.restore_snapshot().files == ["f"]
    project.git("switch", "-qc", "third")
    assert "taken on hotfix" in project.beads("wip", "restore").stderr


def test_a_conflict_is_shown_as_git_shows_one_and_can_be_taken_back(project):
    write(project, "f", lines(l5="saved"))
    id = save_and_wipe(project)["id"]
    project.commit(f=lines(l5="committed"))
    write(project, "f", today := lines(l5="committed", l25="today"))
    assert "CONFLICT in f" in project.beads("wip", "restore", code=1).stdout
    marked = f"<<<<<<< today\ncommitted\n=======\nsaved\n>>>>>>> snapshot-{id}"
    assert read(project, "f") == lines(l5=marked, l25="today")
    assert status(project) == ["UU f"]
    assert project.git("show", ":3:f") == lines(l5="saved").strip()
    with pytest.raises(errors.WouldLoseData, match="not resolved"):
        project.api.restore_snapshot()
    project.api.restore_snapshot(project.api.snapshots()[0]["id"])
    assert (read(project, "f"), status(project)) == (today, ["M f"])


@pytest.mark.parametrize("side", ["--ours", "--theirs"])
def test_a_conflict_is_taken_back_after_one_side_was_checked_out(project, side):
    write(project, "f", lines(l5="saved"))
    save_and_wipe(project)
    project.commit(f=lines(l5="committed"))
    write(project, "f", today := lines(l5="committed", l25="today"))
    previous = project.api.restore_snapshot().previous["id"]
    write(project, "f", "half resolved")
    with pytest.raises(errors.WouldLoseData, match="not resolved"):
        project.api.restore_snapshot(previous)
    project.git("checkout", side, "f")
    project.api.restore_snapshot(previous)
    assert (read(project, "f"), status(project)) == (today, ["M f"])


def test_a_restore_of_files_that_were_not_there_is_taken_back(project):
    write(project, "f", lines(l5="saved"))
    write(project, "new", "saved")
    save_and_wipe(project)
    project.git("rm", "-q", "f")
    project.commit()
    project.api.restore_snapshot(project.api.restore_snapshot().previous["id"])
    assert status(project) == []


def test_taking_back_staged_work_says_so(project):
    write(project, "f", lines(l5="staged"))
    project.git("add", "f")
    write(project, "f", lines())
    save_and_wipe(project)
    previous = project.api.restore_snapshot().previous["id"]
    assert project.beads("wip", "restore", previous).stdout.startswith("Taken back in the index: f")
    assert status(project) == []


def test_an_interrupted_restore_and_its_repetition_are_taken_back_together(project):
    write(project, "locked/h", "old")
    commit_all(project)
    for path in ("f", "locked/h"):
        write(project, path, "saved")
    save_and_wipe(project)
    (obstacle := project.path / "locked" / disk.DRAFT).mkdir()
    with pytest.raises(errors.FileError):
        project.api.restore_snapshot()
    obstacle.rmdir()
    report = project.api.restore_snapshot()
    assert report.files == ["locked/h"]
    project.api.restore_snapshot(report.previous["id"])
    assert status(project) == []


def test_taking_a_restore_back_takes_no_commit_away(project):
    write(project, "f", lines(l5="saved"))
    save_and_wipe(project)
    previous = project.api.restore_snapshot().previous
    commit_all(project)
    project.api.restore_snapshot(previous["id"])
    assert status(project) == []


def test_renames_on_either_side_are_followed(project):
    write(project, "f", lines(l5="saved"), 0o600)
    edit = save_and_wipe(project)
    project.git("mv", "f", "mine")
    rename = save_and_wipe(project)
    project.commit(f=lines(l15="committed"))
    project.api.restore_snapshot(rename["id"])
    assert (read(project, "mine"), status(project)) == (lines(l15="committed"), ["D f", "?? mine"])
    commit_all(project)
    write(project, "mine", lines(l15="committed", l25="today"))
    project.api.restore_snapshot(edit["id"])
    assert read(project, "mine") == lines(l5="saved", l15="committed", l25="today")
    assert (status(project), mode(project, "mine")) == (["M mine"], 0o600)


def test_a_deletion_against_an_edit_and_binary_files_conflict(project):
    project.commit(image="\0old")
    (project.path / "f").unlink()
    write(project, "g", "saved\n")
    write(project, "image", "\0saved")
    save_and_wipe(project)
    project.git("rm", "-q", "g")
    project.commit(f=lines(l1="committed"), image="\0committed")
    assert project.api.restore_snapshot().conflicts == ["f", "g", "image"]
    assert status(project) == ["UD f", "DU g", "UU image"]
    assert [read(project, path) for path in ("f", "g", "image")] == [
        lines(l1="committed"),
        "saved\n",
        "\0committed",
    ]
    project.git("checkout", "--theirs", "image")
    assert read(project, "image") == "\0saved"


def test_files_folders_and_symlinks_change_places(project):
    write(project, "folder/inner", "inner")
    commit_all(project)
    shutil.rmtree(project.path / "folder")
    write(project, "folder", "now a file")
    (project.path / "g").unlink()
    write(project, "g/inner", "now a folder")
    (project.path / "f").unlink()
    (project.path / "f").symlink_to("nowhere")
    before = status(project)
    save_and_wipe(project)
    for _ in range(2):
        assert project.api.restore_snapshot().conflicts == []
        assert status(project) == before
    assert (read(project, "folder"), read(project, "g/inner")) == ("now a file", "now a folder")
    assert os.readlink(project.path / "f") == "nowhere"


def test_a_file_where_a_folder_was_committed_since_is_put_beside_it(project):
    write(project, "new", "saved")
    id = save_and_wipe(project)["id"]
    write(project, "new/inner", "committed")
    commit_all(project)
    assert project.api.restore_snapshot().conflicts == [f"new~snapshot-{id}"]
    assert read(project, f"new~snapshot-{id}") == "saved"
    assert read(project, "new/inner") == "committed"


def test_a_conflict_in_a_private_file_keeps_it_private(project):
    write(project, "local", "saved\n")
    save_and_wipe(project)
    write(project, "local", "today\n", 0o600)
    assert project.api.restore_snapshot().conflicts == ["local"]
    assert "today\n=======\nsaved" in read(project, "local")
    ours = project.git("rev-parse", ":2:local")
    assert mode(project, "local") == 0o600
    assert mode(project, f".git/objects/{ours[:2]}/{ours[2:]}") == 0o400


def test_modes_come_back(project):
    modes = {"key": 0o600, "run": 0o755, "keys/own": 0o700, "f": 0o640}
    for path, permissions in modes.items():
        write(project, path, "saved", permissions)
    (project.path / "keys").chmod(0o700)
    (project.path / "g").chmod(0o755)
    save_and_wipe(project)
    project.commit(g="committed")
    project.api.restore_snapshot()
    modes |= {"keys": 0o700, "g": 0o755}
    assert {path: mode(project, path) for path in modes} == modes
    assert read(project, "g") == "committed"


@pytest.mark.parametrize("crlf_is_committed", [False, True])
def test_line_endings_make_no_conflict(project, crlf_is_committed):
    def crlf(**replaced):
        return lines(**replaced).replace("\n", "\r\n")

    if crlf_is_committed:
        project.commit(f=crlf())
    project.git("config", "core.autocrlf", "true")
    write(project, "f", crlf(l5="saved"))
    write(project, "mixed", "one\r\ntwo\n")
    save_and_wipe(project)
    project.commit(f=crlf(l15="committed"))
    project.git("config", "core.safecrlf", "true")
    assert project.api.restore_snapshot().conflicts == []
    assert read(project, "f") == crlf(l5="saved", l15="committed")
    assert read(project, "mixed") == "one\r\ntwo\n"


@pytest.mark.parametrize("changed_by", ["commit", "snapshot"])
@pytest.mark.parametrize(("old", "new"), [("\n", "\r\n"), ("\r\n", "\n")])
def test_a_change_of_all_line_endings_is_merged(project, changed_by, old, new):
    saved, later = (old, new) if changed_by == "commit" else (new, old)
    project.commit(f=lines().replace("\n", old))
    write(project, "f", lines(l5="saved").replace("\n", saved))
    save_and_wipe(project)
    project.commit(f=lines(l15="committed").replace("\n", later))
    assert project.api.restore_snapshot().conflicts == []
    assert read(project, "f") == lines(l5="saved", l15="committed").replace("\n", new)


def test_a_diff_shows_only_the_edited_lines_whatever_git_converts(project):
    encrypt(project, "*.vault")
    write(project, "a.vault", lines())
    commit_all(project)
    project.git("config", "core.autocrlf", "true")
    write(project, "f", lines(l5="saved").replace("\n", "\r\n"))
    project.git("checkout-index", "-f", "--prefix=../", "a.vault")
    write(project, "a.vault", read(project, "../a.vault").replace("line 5", "secret"))
    project.api.save_snapshot()
    added = [line for line in project.api.snapshot_diff().splitlines() if line.startswith("+")]
    assert added == ["+++ b/a.vault", "+secret", "+++ b/f", "+saved"]


def test_a_file_that_a_filter_encrypts_is_merged_as_plain_text(project):
    encrypt(project, "*.vault")
    paths = ("alone.vault", "merged.vault", "conflict.vault")
    for path in paths:
        write(project, path, lines())
    commit_all(project)
    for path in paths:
        write(project, path, lines(l5="saved"))
    save_and_wipe(project)
    project.commit(**{"merged.vault": lines(l15="later"), "conflict.vault": lines(l5="later")})
    assert project.api.restore_snapshot().conflicts == ["conflict.vault"]
    assert read(project, "alone.vault") == lines(l5="saved")
    assert read(project, "merged.vault") == lines(l5="saved", l15="later")
    assert "later\n=======\nsaved" in read(project, "conflict.vault")
    project.git("checkout", "--theirs", "conflict.vault")
    assert read(project, "conflict.vault") == lines(l5="saved")


def test_work_that_was_only_staged_goes_back_into_the_index(project):
    write(project, "f", lines(l5="staged"))
    write(project, "new", "staged")
    project.git("add", "-A")
    write(project, "f", lines(l25="on disk"))
    (project.path / "new").unlink()
    save_and_wipe(project)
    assert "+staged" in project.api.snapshot_diff()
    project.commit(f=lines(l15="committed"))
    assert project.api.restore_snapshot().staged == ["f", "new"]
    assert status(project) == ["MM f", "AD new"]
    assert project.git("show", ":f") == lines(l5="staged", l15="committed").strip()
    assert read(project, "f") == lines(l15="committed", l25="on disk")


def test_staged_work_that_conflicts_is_not_lost(project):
    write(project, "f", lines(l5="staged"))
    write(project, "g", "staged\n")
    project.git("add", "-A")
    write(project, "f", lines(l25="on disk"))
    write(project, "g", "other\n")
    id = save_and_wipe(project)["id"]
    project.commit(f=lines(l5="committed"), g="committed\n")
    assert project.api.restore_snapshot().conflicts == ["g", f"f~staged-{id}"]
    assert "committed\n=======\nstaged" in read(project, "g")
    assert read(project, f"f~staged-{id}") == lines(l5="staged")


def test_a_file_that_was_checked_out_or_removed_comes_back_without_a_conflict(project):
    write(project, "f", lines(l5="first"))
    project.git("add", "f")
    write(project, "f", lines(l5="second"))
    write(project, "g", "saved")
    project.api.save_snapshot()
    project.git("checkout", "f")
    (project.path / "g").unlink()
    assert project.api.restore_snapshot().conflicts == []
    assert (read(project, "f"), read(project, "g")) == (lines(l5="second"), "saved")


def test_large_committed_files_are_deleted_or_replaced_but_never_emptied(project):
    for path in ("deleted", "shrunk"):
        write(project, path, LARGE)
    commit_all(project)
    project.git("switch", "-qc", "work")
    write(project, "unpushed", LARGE)
    commit_all(project)
    (project.path / "deleted").unlink()
    write(project, "shrunk", "small")
    project.api.save_snapshot()
    project.git("reset", "-q", "--hard", "main")
    forget_old_commits(project)
    report = project.api.restore_snapshot()
    assert report.left_out == [{"path": "unpushed", "reason": "too large"}]
    assert (status(project), read(project, "shrunk")) == (["D deleted", "M shrunk"], "small")
    project.api.restore_snapshot(report.previous["id"])
    assert status(project) == []


def test_a_large_file_that_was_renamed_is_not_deleted(project):
    write(project, "big", LARGE)
    commit_all(project)
    project.git("mv", "big", "moved")
    project.git("rm", "-q", "g")
    save_and_wipe(project)
    report = project.api.restore_snapshot()
    assert (status(project), [one["path"] for one in report.left_out]) == (
        ["D g"],
        ["moved", "big"],
    )


def test_the_first_formats_stand_in_for_a_large_file_is_never_written(project):
    facts = {"at": times.now(), "branch": "main", "head": "1" * 40, "reason": "by hand"}
    message = json.dumps(facts | {"files": ["draft"], "left_out": 0, "place": "wt-elsewhere"})
    commit = "commit refs/snapshots/1-fetched\ncommitter g <> 0 +0000\n"
    commit += f"data {len(message)}\n{message}\n"
    stream = f"{commit}{commit}M 644 inline big\ndata 0\n{commit}M 644 inline draft\ndata 2\nhi\n"
    project.git("init", "-q", "--bare", ".git/beads-wip.git")
    project.git("--git-dir=.git/beads-wip.git", "fast-import", "--quiet", stdin=stream)
    report = project.api.restore_snapshot()
    assert (report.files, [one["path"] for one in report.left_out]) == (["draft"], ["big"])


@pytest.mark.parametrize("index", ["--sparse-index", "--no-sparse-index"])
def test_a_sparse_partial_clone(world, remote, index):
    remote.git("config", "uploadpack.allowFilter", "true")
    remote.git("config", "uploadpack.allowAnySHA1InWant", "true")
    other = world.clone(remote, "other", init=False)
    for path in ("far/edited", "far/deleted", "far/untouched"):
        write(other, path, lines(l1=path))
    commit_all(other)
    other.git("push", "-q")
    clone = world.clone(remote, "clone", "--filter=blob:none")
    write(clone, "far/edited", lines(l5="saved"))
    (clone.path / "far/deleted").unlink()
    save_and_wipe(clone)
    clone.git("sparse-checkout", "set", index, "near")
    other.commit(**{"far/edited": lines(l1="far/edited", l15="committed")})
    other.git("push", "-q")
    clone.git("pull", "-q")
    clone.api.restore_snapshot()
    assert read(clone, "far/edited") == lines(l5="saved", l15="committed")
    assert os.listdir(clone.path / "far") == ["edited"]
    assert "M far/edited" in status(clone)


def test_in_the_middle_of_a_merge(project):
    write(project, "g", "saved\n")
    early = save_and_wipe(project)
    project.git("switch", "-qc", "work")
    project.commit(f=lines(l5="work"))
    project.git("switch", "-q", "main")
    project.commit(f=lines(l5="main"))
    project.git("merge", "work", code=1)
    project.api.restore_snapshot(early["id"])
    assert status(project) == ["UU f", "M g"]
    write(project, "f", lines(l5="resolved"))
    save_and_wipe(project)
    project.api.restore_snapshot()
    assert (read(project, "f"), read(project, "g")) == (lines(l5="resolved"), "saved\n")


def test_a_killed_restore_blocks_no_later_one(project, tmp_path):
    project.commit(**{".gitattributes": "f filter=slow"})
    write(project, "f", lines(l5="saved"))
    save_and_wipe(project)
    project.commit(f=lines(l15="committed"))
    hang = script(tmp_path / "hang", f"touch {tmp_path}/begun; exec sleep 90")
    project.git("config", "filter.slow.smudge", hang)
    command = [BEADS, "wip", "restore"]
    with subprocess.Popen(command, cwd=project.path, start_new_session=True) as child:
        eventually((tmp_path / "begun").exists)
        os.killpg(child.pid, signal.SIGKILL)
    project.git("config", "--unset", "filter.slow.smudge")
    project.beads("wip", "restore")
    assert read(project, "f") == lines(l5="saved", l15="committed")
    assert not (project.path / ".git/beads-wip.git/scratch").exists()


STEPS = st.tuples(
    st.sampled_from([*["edit"] * 3, *["save", "commit"] * 2, "stage", "rebase", "reset", "revert"]),
    st.sampled_from(["f", "g", "new"]),
    st.integers(0, 30),
)
COMMIT_AND_REVERT = [("commit", "f", 0), ("revert", "f", 0)]


def lines_in(text):
    return {line for line in text.splitlines() if line.startswith(("line ", "edit "))}


def lines_of(clone, *where):
    """All lines of the files on disk, in the index (`--cached`) or in a commit."""
    return lines_in(clone.git("grep", "-h", "-e", "", *where, code=None))


def take_step(clone, number, step, path, position):
    file = clone.path / path
    if step == "edit":  # it replaces a line that no commit has, or else adds one
        text = file.read_text().splitlines() if file.exists() else []
        old = text[position : position + 1]
        end = position + 1 if old and old[0] not in lines_of(clone, "HEAD") else position
        text[position:end] = [f"edit {number}"]
        file.write_text("\n".join(text) + "\n")
    elif step == "stage":
        clone.git("add", path, code=None)
    elif step == "commit":
        clone.git("commit", "-qm", "work", *(["-a"] if position % 2 else []), code=None)
    elif step == "reset":
        clone.git("reset", "-q", "--hard", "HEAD~" if position % 2 else "HEAD", code=None)
    elif step == "revert":
        wipe(clone)
        if clone.git("rev-list", "main..work"):
            clone.git("revert", "--no-edit", "HEAD", code=None)
    elif step == "rebase":
        wipe(clone)
        clone.git("switch", "-q", "main")
        take_step(clone, number, "edit", path, position)
        commit_all(clone)
        clone.git("switch", "-q", "work")
        clone.git("rebase", "-q", "-Xours", "main", code=None)
        clone.git("rebase", "--abort", code=None)


@pytest.mark.slow
@settings(max_examples=25)
@example([("stage", "f", 0), *COMMIT_AND_REVERT], 0, False)
@example([("stage", "f", 0), ("edit", "f", 20), ("save", "f", 0), *COMMIT_AND_REVERT], 0, False)
@given(st.lists(STEPS, min_size=4, max_size=14), st.integers(0, 20), st.booleans())
def test_a_restore_loses_no_committed_line_and_no_saved_one(tmp_path_factory, steps, which, forget):
    clone = World(tmp_path_factory.mktemp("world")).repo()
    clone.api.init()
    clone.commit(f=lines(), g="line of g\n")
    clone.git("switch", "-qc", "work")
    saved = []
    for number, step in enumerate([("edit", "f", 5), ("save", "", 0), *steps]):
        take_step(clone, number, *step)
        if step[0] == "save" and (snapshot := clone.api.save_snapshot()):
            work = lines_of(clone, "--untracked") | lines_of(clone, "--cached")
            saved.append((snapshot["id"], work - lines_of(clone, "HEAD")))
    if forget:
        forget_old_commits(clone)
    id, work = saved[-1 - which % len(saved)]
    committed = lines_of(clone, "HEAD") & lines_of(clone, "--untracked")
    taken_away = lines_of(clone, *clone.git("rev-list", "HEAD").split()) - lines_of(clone, "HEAD")
    taken_away -= lines_of(clone, "--untracked") | lines_of(clone, "--cached")
    report = clone.api.restore_snapshot(id)
    on_disk, staged = lines_of(clone, "--untracked"), lines_of(clone, "--cached")
    assert committed <= on_disk
    assert work - taken_away <= on_disk | staged
    assert report.conflicts or not taken_away & (on_disk | staged)
    assert report.conflicts or "<<<<<<<" not in clone.git("diff")


FATES = st.lists(st.sampled_from(["amend", "squash", "revert", "rebase", "edit"]), max_size=4)


@pytest.mark.slow
@settings(max_examples=15)
@given(st.lists(STEPS, max_size=4), FATES, st.sampled_from([[], ["--depth=1"], ["--depth=2"]]))
def test_a_restore_in_a_fresh_clone_undoes_no_later_commit(tmp_path_factory, steps, fates, options):
    world = World(tmp_path_factory.mktemp("world"))
    clone = world.clone(remote := world.bare(), "a")
    clone.commit(f=lines(), g="line of g\n")
    clone.git("push", "-q", "origin", "main")
    clone.api.set_setting("wip.share", "true")
    clone.git("switch", "-qc", "work")
    for number, step in enumerate([("edit", "f", 5), ("commit", "", 1), *steps]):
        take_step(clone, number, *step)
    take_step(clone, 10, "edit", "g", 0)
    clone.api.save_snapshot()
    clone.api.sync()
    work = lines_of(clone, "--untracked") | lines_of(clone, "--cached")
    work -= lines_of(clone, "HEAD")
    wipe(clone)
    for number, fate in enumerate(fates, 20):
        if fate == "amend":
            clone.git("commit", "-q", "--amend", "--allow-empty", "-m", f"amended {number}")
        elif fate == "squash":
            clone.git("reset", "-q", "--soft", "main")
            clone.commit("squashed")
        elif fate == "revert" and clone.git("rev-list", "main..work"):
            clone.git("revert", "--no-edit", "HEAD", code=None)
        elif fate != "revert":
            take_step(clone, number, fate, "f", 20)
            commit_all(clone)
    clone.git("push", "-qf", "origin", "work:main")
    committed = lines_of(clone, "HEAD")
    taken_away = lines_of(clone, *clone.git("rev-list", "HEAD").split()) - committed
    fresh = world.clone(remote, "fresh", *options)
    fresh.actor = "a"
    report = fresh.api.restore_snapshot()
    on_disk = lines_of(fresh, "--untracked")
    assert committed <= on_disk
    assert work <= on_disk | lines_of(fresh, "--cached")
    assert report.conflicts or not taken_away & on_disk


@pytest.mark.parametrize("mark", ["ignored", "--skip-worktree", "--assume-unchanged"])
def test_no_conflict_stages_a_file_that_git_is_to_leave_alone(project, mark):
    path = "local" if mark == "ignored" else "f"
    write(project, path, lines(l5="saved"))
    save_and_wipe(project)
    project.commit(**{".gitignore": "local\n"})
    if mark != "ignored":
        project.git("update-index", mark, path)
    write(project, path, lines(l5="private"))
    with pytest.raises(errors.WouldLoseData, match="keep out of commits"):
        project.api.restore_snapshot()
    assert (status(project), read(project, path)) == ([], lines(l5="private"))


def test_a_reformat_that_was_reverted_is_not_taken_for_the_saved_deletion(project):
    write(project, "f", saved := lines().replace("line 5\n", ""))
    save_and_wipe(project)
    project.commit(f=lines().upper())
    project.git("revert", "--no-edit", "HEAD")
    project.api.restore_snapshot()
    assert read(project, "f") == saved


def test_taking_back_leaves_a_sparse_checkout_clean(project):
    write(project, "outside/f", "one\n")
    commit_all(project)
    write(project, "outside/f", "two\n")
    save_and_wipe(project)
    project.git("sparse-checkout", "set", "inside")
    project.api.restore_snapshot(project.api.restore_snapshot().previous["id"])
    assert status(project) == []


def test_a_crowded_folder_does_not_use_up_the_room(project, monkeypatch):
    monkeypatch.setattr(saving, "MOST_FILES", 5)
    for path in (*(f"web/modules/{n}/index.js" for n in range(9)), "web/src/new.js", "zeta"):
        write(project, path, path)
    assert {"web/src/new.js", "zeta"} < set(project.api.save_snapshot()["files"])
