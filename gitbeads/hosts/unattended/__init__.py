"""How each host is started with no terminal, and how to read its end, its cost and its limits."""
