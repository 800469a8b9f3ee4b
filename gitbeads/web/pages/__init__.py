"""What each page reads, and the template that shows it."""
