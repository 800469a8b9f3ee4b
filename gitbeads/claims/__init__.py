"""Who holds which issue."""
