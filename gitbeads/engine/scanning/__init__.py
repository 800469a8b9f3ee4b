"""The rules by which credentials are found in text. `engine/credentials.py` is the way in."""
