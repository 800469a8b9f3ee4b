"""Getting an agent back to its work: checkpoints and the recap."""
