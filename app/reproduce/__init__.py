"""The five papers' headline tables: as published, under their own protocols, and leak-free."""
