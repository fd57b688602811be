"""The HTTP service: REST routes, the SPARQL endpoint, and what guards them."""
