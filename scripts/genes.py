"""The gene tables. Ambiguous names are settled here, so that the product only looks them up."""

import re
import sqlite3
from collections import defaultdict
from collections.abc import Callable, Iterable
from contextlib import closing
from pathlib import Path

import pandas as pd

from app.genes.identifiers import ACCESSION, is_early_accession, symbol_key
from scripts.packages import Sources

Pairs = Iterable[tuple[str, str]]  # a name, and an Entrez id that claims it

# Phrases, and what row numbers and Excel's dates look like.
_NO_ALIAS = re.compile(r"\s|^[\d.]*$|^\d{1,2}-[A-Z][a-z]{2}$")


def select(database: Path, query: str) -> pd.DataFrame:
    with closing(sqlite3.connect(database)) as connection:
        return pd.read_sql(query, connection)


def gene_tables(sources: Sources) -> dict[str, pd.DataFrame]:
    genes = select(
        sources.entrez,
        """SELECT gene_id AS entrez, symbol, gene_name AS name, gene_type AS type
           FROM genes JOIN gene_info USING (_id) JOIN genetype USING (_id)
           WHERE gene_type != 'biological-region' ORDER BY CAST(gene_id AS INTEGER)""",
    ).set_index("entrez")
    known = set(genes.index)
    hgnc = pd.read_csv(sources.hgnc, sep="\t", dtype=str)
    hgnc = hgnc[(hgnc["status"] == "Approved") & hgnc["entrez_id"].isin(known)]
    hgnc = hgnc.drop_duplicates("entrez_id").set_index("entrez_id")

    def from_hgnc(column: str) -> Pairs:
        names = hgnc[column].dropna().str.split("|").explode().str.strip()
        return list(zip(names, names.index, strict=True))

    def from_ncbi(table: str, column: str) -> Pairs:
        rows = select(sources.entrez, f"SELECT {column}, gene_id FROM {table} JOIN genes USING (_id)")
        return [(name, gene) for name, gene in rows.to_numpy() if gene in known]

    def of_type(pairs: Pairs, kind: str) -> Pairs:
        chosen = set(genes.index[genes["type"] == kind])
        return [(name, gene) for name, gene in pairs if gene in chosen]

    official = list(zip(genes["symbol"], genes.index, strict=True))
    aliases = [*from_ncbi("alias", "alias_symbol"), *from_hgnc("alias_symbol")]
    approved = from_hgnc("symbol")  # in 2018: where it has changed since, the latest former symbol
    former = from_hgnc("prev_symbol")
    twins = sorted(set(official) & set(approved))  # NCBI gives a few symbols to two genes
    settled = _settle(
        [twins, of_type(official, "protein-coding"), official, approved, former, aliases], symbol_key
    )
    others = {pair for pair in (*approved, *former, *aliases) if not _NO_ALIAS.search(pair[0])}
    others = {(name, gene) for name, gene in others if name.upper() != genes.at[gene, "symbol"].upper()}
    owned = {(name, gene) for name, gene in others if settled.get(symbol_key(name)) == gene}

    ensembl = from_ncbi("ensembl", "ensembl_id")
    tiers = [from_hgnc("ensembl_gene_id"), from_ncbi("ncbi2ensembl", "ensembl_id")]
    agreed = set(tiers[0]) & set(ensembl)
    by_ensembl = _settle([agreed, tiers[1], of_type(ensembl, "protein-coding"), ensembl, tiers[0]])

    accessions = _settle([from_ncbi("accessions", "accession"), from_hgnc("ena")])
    accessions = {name: gene for name, gene in sorted(accessions.items()) if ACCESSION.fullmatch(name)}
    by_accession = pd.Series(accessions, name="entrez").rename_axis("accession").to_frame()
    early = by_accession.index.map(is_early_accession).to_numpy(dtype=bool)

    outranked = [settled.get(symbol_key(symbol)) != gene for symbol, gene in official]
    names = genes[["symbol"]].assign(
        outranked=["1" if lost else "" for lost in outranked],
        aliases=_listed(owned),
        ensembl=_listed(by_ensembl.items()),
    )
    # The other tables' rows are in step with `names`, which saves repeating the ids.
    details = genes[["name", "type"]].assign(
        hgnc=hgnc["hgnc_id"].str.removeprefix("HGNC:"),
        location=_listed(from_ncbi("cytogenetic_locations", "cytogenetic_location")),
        uniprot=_listed(from_hgnc("uniprot_ids")),
        shared_aliases=_listed(others - owned),
    )
    return {
        "gene-names": names.reset_index(),
        "gene-details": details,
        "accessions-early": by_accession[early].reset_index(),
        "accessions-later": by_accession[~early].reset_index(),
    }


def _settle(tiers: Iterable[Pairs], key: Callable[[str], str] = str) -> dict[str, str]:
    """The first tier to claim a name decides it: the name goes to its one claimant, or to no gene."""
    claims: dict[str, set[str]] = {}
    for tier in tiers:
        claimants = defaultdict(set)
        for name, gene in tier:
            claimants[key(name)].add(gene)
        claims = claimants | claims
    return {name: min(genes) for name, genes in claims.items() if len(genes) == 1}


def _listed(pairs: Pairs) -> pd.Series:
    names = defaultdict(list)
    for name, gene in sorted(set(pairs)):
        names[gene].append(name)
    return pd.Series({gene: " ".join(its) for gene, its in names.items()})
