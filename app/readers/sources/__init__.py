"""The containers that cells come in: text, workbooks and Parquet."""
