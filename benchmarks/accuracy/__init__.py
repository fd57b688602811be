"""How right the diagnosis is, and how honest."""
