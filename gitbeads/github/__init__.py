"""Two-way sync with GitHub Issues."""
