"""The Python API, which `import gitbeads` gives and every front end uses.

A method of `Tracker` is an operation. Each module here has the methods of one subject, and each
method imports its logic when it is called, so that a command pays only for what it runs.
"""
