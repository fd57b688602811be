"""Rebuilds app/data from public packages. Needs pip, micromamba, and Debian 12's apt-get."""

import argparse
from compression import zstd
from pathlib import Path

import pandas as pd

from app.data.bundled import EXAMPLE
from app.data.tables import table_path
from scripts.cohorts import cohort_a, cohort_b, example_sample
from scripts.gene_sets import go_tables, pathways
from scripts.genes import gene_tables
from scripts.packages import get_sources
from scripts.tissues import tissue_profiles


def as_text(table: pd.DataFrame) -> bytes:
    rows = [table.columns, *table.astype(object).fillna("").to_numpy()]
    text = "".join("\t".join(map(str, row)) + "\n" for row in rows)
    assert text.count("\t") + text.count("\n") == len(rows) * table.shape[1], "a cell holds a separator"
    return text.encode()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cache", type=Path, help="a folder for the unpacked packages (about 1 GB)")
    sources = get_sources(parser.parse_args().cache.resolve())

    a, b = cohort_a(sources), cohort_b(sources)
    EXAMPLE.write_bytes(as_text(example_sample(a, b).reset_index()))
    tables = {"pomeroy-a": a.reset_index(), "pomeroy-b": b.reset_index(), **gene_tables(sources)}
    genes = tables["gene-names"]["entrez"]
    tables |= {**go_tables(sources, genes), "pathways": pathways(sources, genes)}
    tables["tissue-profiles"] = tissue_profiles(sources.tissues, sources.rare_cancers)
    for name, table in tables.items():
        size = table_path(name).write_bytes(zstd.compress(as_text(table), level=19))
        print(f"{name:18} {len(table):>8,} rows {size:>10,} bytes")


if __name__ == "__main__":
    main()
