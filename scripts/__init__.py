"""Rebuilds the files in app/data from public packages: `python -m scripts.rebuild_data`."""
