"""Co-expression networks, and the genes at their centres."""
