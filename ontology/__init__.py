"""The CNS and BGO schemas, results as triples, the graph store, named queries and exports."""
