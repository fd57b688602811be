"""The operations of the knowledge base, by resource."""
