"""Measuring a model on samples that it has not seen."""
