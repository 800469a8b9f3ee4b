"""Import and export: JSONL, CSV, Markdown and the files of other trackers."""
