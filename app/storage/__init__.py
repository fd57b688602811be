"""The database: one SQLite file that holds everything that matters."""
