"""What every operation is built on: the workspace, transactions, settings and remotes."""
