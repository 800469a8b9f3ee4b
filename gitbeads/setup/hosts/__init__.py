"""Agent hosts: their settings files, and the events that their hooks send us."""
