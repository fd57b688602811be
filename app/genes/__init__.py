"""Which gene a feature measures, and what is known about it."""
