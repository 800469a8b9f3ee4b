"""Plans, as agents and their tools write them: one reader for `plan` and `import`."""
