"""Installed `bd` scripts run `python -m gitbeads.compat`. The stand-in is `gitbeads.bd`."""
