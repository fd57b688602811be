"""The kinds of long work: each computes outside a transaction, and returns what to commit."""
