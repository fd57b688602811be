"""Statistics behind what is said of a class: its genes, their functions, survival and treatment."""
