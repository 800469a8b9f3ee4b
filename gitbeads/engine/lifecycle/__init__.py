"""The life of an issue: its moves, their proof, and the moves that the code makes."""
