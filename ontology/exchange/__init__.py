"""The graph to and from files, and its validation."""
