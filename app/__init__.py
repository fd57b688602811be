"""The service: reading files, the record, the knowledge base, REST, pages and the command line."""
