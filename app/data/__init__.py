"""The data that ships with the product, and the cohorts that can be fetched. See docs/data.md."""
