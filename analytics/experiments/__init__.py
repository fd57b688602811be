"""Other methods tried on a task: comparisons, panels, rules and second opinions."""
