"""Users' files, as they come, to matrices and sample attributes."""
