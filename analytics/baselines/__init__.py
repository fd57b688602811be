"""The other classifiers of the five papers, for comparisons and second opinions."""
