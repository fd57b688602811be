"""Ways to tell a sample's class from its genes."""
