"""`bd`'s command line on our store, for the prompts, scripts and clients that were built on it."""
