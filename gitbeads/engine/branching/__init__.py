"""Following the code: the overlays of isolated branches, and commits that name issues."""
