"""What a working session is told: news of its issues, and other work in its files."""
