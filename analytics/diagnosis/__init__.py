"""From a labelled reference to a diagnosis that can be trusted, or to no call."""
