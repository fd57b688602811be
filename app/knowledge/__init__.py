"""The knowledge base: each operation, written once for REST, the command line and the pages."""
