"""The commands, one module each. `cli/registry.py` lists and loads them."""
