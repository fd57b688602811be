"""Numbers only: normalise, select genes, classify, evaluate."""
