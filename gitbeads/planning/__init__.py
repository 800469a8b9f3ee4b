"""What to do next and how the work stands: ranking, statistics, the graph and compaction."""
