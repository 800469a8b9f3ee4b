"""Reading and changing issues, memories and notes."""
