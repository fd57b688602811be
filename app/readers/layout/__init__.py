"""Plain tables: where the header is, and which cells are genes, samples and values."""
