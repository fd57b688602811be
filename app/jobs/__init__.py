"""Long work, done in another process and committed in one transaction."""
