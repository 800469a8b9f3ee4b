"""Runs the stand-in for `bd`."""

from __future__ import annotations

from gitbeads.bd.main import main

main()
