"""Setting a clone up, repairing it, and taking our traces out again."""
