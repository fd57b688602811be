"""From a fitted task to the findings that the knowledge base states about it."""
