"""The gene tables. Ambiguous names are settled here, so that the product only looks them up."""

import re
import sqlite3
from collections import defaultdict
from collections.abc import Callable, Iterable
from contextlib import closing
from itertools import chain
from pathlib import Path

import pandas as pd

from app.genes.identifiers import ACCESSION, is_early_accession, symbol_key
from scripts.packages import Sources

Pairs = Iterable[tuple[str, str]]  # a name, and an Entrez id that claims it

# Phrases, and what row numbers and Excel's dates look like.
_NO_ALIAS = re.compile(r"\s|^[\d.]*$|^\d{1,2}-[A-Z][a-z]{2}$")
# Not Ensembl's names for unnamed genes: their ids, or their families, such as U6, Y_RNA and Metazoa_SRP.
_SYMBOL = r"(?!ENSG)[A-Z][A-Z\d-]{3,}|C\w{1,2}orf\d+"


def select(database: Path, query: str) -> pd.DataFrame:
    with closing(sqlite3.connect(database)) as connection:
        return pd.read_sql(query, connection)


def gene_tables(sources: Sources) -> dict[str, pd.DataFrame]:
    """NCBI's genes of 2022, with those that HGNC and Ensembl have named since, under their latest symbols.

    No gene of an earlier release is dropped, since users' records name it.
    """
    ncbi = select(
        sources.entrez,
        """SELECT gene_id AS entrez, symbol, gene_name AS name, gene_type AS type
           FROM genes JOIN gene_info USING (_id) JOIN genetype USING (_id)
           WHERE gene_type != 'biological-region'""",
    ).set_index("entrez")
    hgnc = _approved(sources.hgnc, "Status", "NCBI Gene ID(supplied by NCBI)")
    hgnc_2018 = _approved(sources.hgnc_2018, "status", "entrez_id")
    links = pd.read_csv(sources.ensembl, dtype=str).set_index("entrez_id")
    links = links.rename(columns={"canonical_ensembl_gene_id": "id", "canonical_symbol": "symbol"})
    retired = links.loc[links.index != links["live_entrez_id"], "live_entrez_id"]
    retired, ensembl = retired.drop(hgnc.index, errors="ignore"), links.drop(retired.index)

    genes = hgnc[["Approved symbol", "Approved name"]].set_axis(["symbol", "name"], axis="columns")
    genes = genes.combine_first(ncbi)
    # Ensembl has HGNC's later symbols. One that another gene holds shows a disputed link, and is not taken.
    taken = set(map(symbol_key, genes["symbol"]))
    later = ensembl["symbol"].dropna().drop_duplicates(keep=False)
    later = later[later.str.fullmatch(_SYMBOL) & ~later.map(symbol_key).isin(taken)]
    stated = hgnc["Ensembl gene ID"].reindex(later.index)
    later = later[stated.isna() | (stated == ensembl["id"][later.index])]
    genes = later.to_frame().combine_first(genes).sort_index(key=lambda ids: ids.astype(int))
    genes = genes.assign(name=genes["name"].fillna(genes["symbol"])).rename_axis("entrez")
    known, coding = set(genes.index), set(genes.index[genes["type"] == "protein-coding"])
    retired = retired[retired.isin(known)]
    live = known - set(retired.index)

    def pairs(cells: pd.Series, separator: str = ",") -> Pairs:
        names = cells.dropna().str.split(separator).explode().str.strip()
        return [(name, gene) for gene, name in names.items() if gene in live]

    def from_ncbi(table: str, column: str) -> Pairs:
        rows = select(sources.entrez, f"SELECT {column}, gene_id FROM {table} JOIN genes USING (_id)")
        return [(name, heir) for name, gene in rows.to_numpy() if (heir := heirs.get(gene, gene)) in known]

    def of_coding(claims: Pairs) -> Pairs:
        return [(name, gene) for name, gene in claims if gene in coding]

    heirs = retired.to_dict()
    official, approved = pairs(genes["symbol"]), pairs(hgnc["Approved symbol"])
    # The latest former symbols come first.
    former = [approved, from_ncbi("gene_info", "symbol"), pairs(hgnc_2018["symbol"])]
    former.append(pairs(hgnc["Previous symbols"]))
    twins = sorted(set(official) & set(approved))  # NCBI gives a few symbols to two genes
    by_symbol = _settle([twins, of_coding(official), official])
    synonyms = pd.read_csv(sources.synonyms, dtype=str, keep_default_na=False)
    aliases = [*from_ncbi("alias", "alias_symbol"), *pairs(hgnc["Alias symbols"])]
    newer = pairs(synonyms.set_index(synonyms["official_symbol"].map(by_symbol))["alias"])
    settled = _settle([twins, of_coding(official), official, *former, aliases, newer], symbol_key)
    others = {
        (name, gene)
        for name, gene in chain(*former, aliases, newer)
        if not _NO_ALIAS.search(name) and name.upper() != genes.at[gene, "symbol"].upper()
    }
    owned = {(name, gene) for name, gene in others if settled.get(symbol_key(name)) == gene}

    current, older = (
        [pairs(hgnc["Ensembl gene ID"]), pairs(ensembl["id"])],
        from_ncbi("ensembl", "ensembl_id"),
    )
    tiers = [set(current[0]) & set(current[1]), current[0], of_coding(current[1]), current[1]]
    tiers += [from_ncbi("ncbi2ensembl", "ensembl_id"), of_coding(older), older]
    by_ensembl = _settle([*tiers, pairs(hgnc_2018["ensembl_gene_id"], "|")])
    replaced = pd.read_csv(sources.former_ensembl).set_index("alt_haplotype_id")["primary_contig_id"]
    by_ensembl = replaced.map(by_ensembl).dropna().to_dict() | by_ensembl

    accessions = _settle([from_ncbi("accessions", "accession"), pairs(hgnc_2018["ena"], "|")])
    accessions = {name: gene for name, gene in sorted(accessions.items()) if ACCESSION.fullmatch(name)}
    by_accession = pd.Series(accessions, name="entrez").rename_axis("accession").to_frame()
    early = by_accession.index.map(is_early_accession).to_numpy(dtype=bool)

    outranked = [
        "" if settled.get(symbol_key(name)) == gene else "1" for gene, name in genes["symbol"].items()
    ]
    # These rows are in step with those of `gene-names`, which saves repeating the ids.
    details = genes[["name"]].assign(
        hgnc=hgnc["HGNC ID"].str.removeprefix("HGNC:"),
        location=_listed(from_ncbi("cytogenetic_locations", "cytogenetic_location")),
        uniprot=_listed(pairs(hgnc["UniProt ID(supplied by UniProt)"])),
        shared_aliases=_listed(others - owned),
    )
    mouse = pd.read_csv(sources.mgi, sep="\t", dtype=str).dropna(subset=["symbol", "ensembl"])["symbol"]
    return {
        "gene-names": genes[["symbol"]].assign(outranked=outranked).reset_index(),
        "gene-details": details,
        "gene-aliases": _by_gene(owned),
        "gene-ensembl-ids": _by_gene(by_ensembl.items()),
        "gene-retired-ids": _by_gene(retired.items()),
        "accessions-early": by_accession[early].reset_index(),
        "accessions-later": by_accession[~early].reset_index(),
        "mouse-symbols": mouse[~mouse.str.fullmatch(r"Gm\d+")].sort_values().to_frame(),
    }


def _approved(table: Path, status: str, entrez: str) -> pd.DataFrame:
    rows = pd.read_csv(table, sep="\t", dtype=str)
    return rows[rows[status] == "Approved"].dropna(subset=entrez).drop_duplicates(entrez).set_index(entrez)


def _by_gene(pairs: Pairs) -> pd.DataFrame:
    return pd.DataFrame(sorted(pairs, key=lambda pair: (int(pair[1]), pair[0])), columns=["name", "entrez"])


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
