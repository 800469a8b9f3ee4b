"""Looking back and taking back: the log, undo, conflicts, blame and change events."""
