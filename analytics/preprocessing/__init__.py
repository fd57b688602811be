"""Putting samples from any platform on one scale."""
