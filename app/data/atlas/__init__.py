"""The atlas's class tree, its labels, and its published studies as cohorts. See docs/data.md."""

from pathlib import Path

ATLAS = "cns"
"""The task's id."""
MODEL = Path(__file__).with_name("model.zip")
"""The shareable model of the task `cns`, which `python -m scripts.atlas` rebuilds."""
