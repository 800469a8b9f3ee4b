"""The front end that works through a backlog with agents. It stands on the public API alone."""
