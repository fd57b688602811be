"""The graph in memory, the workers that answer users' SPARQL, and publishing to another store."""
