"""A graph of issues as text, DOT, Mermaid or SVG. Nothing here does I/O."""
