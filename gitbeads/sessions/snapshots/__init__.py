"""Snapshots of uncommitted work. `docs/snapshots.md` has their rules and their format."""
