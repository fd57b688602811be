"""The atlas's class tree, its labels, and its published studies as cohorts. See docs/data.md."""
