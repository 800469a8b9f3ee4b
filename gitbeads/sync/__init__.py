"""Exchanging changes: with remotes, between branches, and with other projects."""
