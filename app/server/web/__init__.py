"""The workbench: pages and reports, as thin shells over the knowledge base."""
