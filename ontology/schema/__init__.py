"""The CNS and BGO modules, written with owlready2."""
