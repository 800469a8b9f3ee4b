"""Showing what is up for review, and taking approved work to the default branch."""
