"""Figures for plotly.js, as plain dicts: its Python objects would take longer than the rest of a page."""
