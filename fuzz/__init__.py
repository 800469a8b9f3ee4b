"""Fuzz targets. Each module has `check(data)`, which raises if a property fails, and `SEEDS`."""

TARGETS = ("records", "jsonl", "sheets", "checklists", "dates", "payloads", "queries", "plans")
