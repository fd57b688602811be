"""Measurements of accuracy and speed, beside peers."""
