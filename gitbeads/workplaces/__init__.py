"""What a run needs: a worktree for each issue, and a record of each try."""
