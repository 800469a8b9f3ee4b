"""Every failure that a caller can act on. Each names its cause, and its hint names the fix."""

from __future__ import annotations


class BeadsError(Exception):
    """Base of all errors. `code` is stable, and is what `--json` reports."""

    code = "failed"

    def __init__(self, message: str, hint: str = "") -> None:
        super().__init__(message)
        self.message = message
        self.hint = hint

    def data(self) -> dict[str, str]:
        """The JSON form."""
        return {"code": self.code, "message": self.message, "hint": self.hint}


class InvalidInput(BeadsError):
    """An argument has a value that makes no sense."""

    code = "invalid_input"


class UsageError(InvalidInput):
    """A command line that does not parse."""

    code = "usage"


class LimitExceeded(BeadsError):
    """Something is larger, or nested deeper, than the format allows."""

    code = "limit_exceeded"


class NotFound(BeadsError):
    """Nothing has that name."""

    code = "not_found"


class NothingToClaim(NotFound):
    """No work is ready."""

    code = "nothing_to_claim"


class AmbiguousId(BeadsError):
    """A name fits several issues."""

    code = "ambiguous_id"


class AlreadyExists(BeadsError):
    """A name is taken."""

    code = "already_exists"


class DependencyCycle(BeadsError):
    """An edge would make an issue wait for itself."""

    code = "cycle"


class LostRace(BeadsError):
    """Somebody else changed it first."""

    code = "lost_race"


class CheckFailed(BeadsError):
    """The command that was to prove the work did not pass."""

    code = "check_failed"


class NotAnExport(BeadsError):
    """A file given to import holds no issues at all."""

    code = "not_an_export"


class UnsureMatch(BeadsError):
    """A plan's task may be new work, or an issue that an earlier import made."""

    code = "unsure_match"


class WouldLoseData(BeadsError):
    """Going on would destroy something that exists nowhere else."""

    code = "would_lose_data"


class FileError(BeadsError):
    """A file cannot be read or written."""

    code = "file_error"


class NotARepository(BeadsError):
    """There is no git repository here."""

    code = "not_a_repository"


class NotInitialized(BeadsError):
    """The repository has no issue data yet."""

    code = "not_initialized"


class ReadOnly(BeadsError):
    """The git directory, or this view of it, cannot be written."""

    code = "read_only"


class Busy(BeadsError):
    """Another process held the lock for too long."""

    code = "busy"


class NewerFormat(BeadsError):
    """The data was written by a later release."""

    code = "newer_format"


class DamagedData(BeadsError):
    """Stored or fetched data is not what the format says."""

    code = "damaged_data"


class MissingObject(DamagedData):
    """Git lacks an object that the data points to."""

    code = "missing_object"


class PartialHistory(BeadsError):
    """The answer needs history that this clone, or this view, does not have."""

    code = "partial_history"


class GitFailed(BeadsError):
    """Git could not do what was asked."""

    code = "git_failed"


class NoRemote(BeadsError):
    """No remote was chosen, or the chosen one may not be used."""

    code = "no_remote"


class OtherProject(NoRemote):
    """The remote has the issues of another project, and nobody asked to join the two."""

    code = "other_project"


class CredentialHeld(BeadsError):
    """What was to leave the clone holds what looks like a credential."""

    code = "credential_held"


class RemoteUnreachable(BeadsError):
    """The remote did not answer. The work is safe in this clone."""

    code = "remote_unreachable"


class RemoteRefused(BeadsError):
    """The remote answered, and said no."""

    code = "remote_refused"


#: What a front end reports as an error. Anything else is a bug of ours.
EXPECTED = (BeadsError, OSError, MemoryError, UnicodeEncodeError)


def explained(error: Exception) -> BeadsError:
    """One of EXPECTED, with its cause and its fix."""
    if isinstance(error, BeadsError):
        return error
    if isinstance(error, MemoryError):
        return LimitExceeded("there is not enough memory", "Give the input in smaller parts.")
    if isinstance(error, UnicodeEncodeError):
        return InvalidInput(
            "an argument is not valid UTF-8 text", "Convert it with `iconv -t UTF-8`."
        )
    return FileError(str(error), "Check the disk's free space and permissions.")
