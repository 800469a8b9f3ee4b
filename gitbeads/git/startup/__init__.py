"""A check has this folder on `PYTHONPATH`, so no name in it may be one that a project has."""
