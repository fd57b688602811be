"""GO terms and annotation, and the Reactome and hallmark sets."""

import lzma
import re
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import rdata

from scripts.genes import select
from scripts.packages import Sources

_ASPECTS = ("bp", "mf", "cc")


def go_tables(sources: Sources, genes: pd.Series) -> dict[str, pd.DataFrame]:
    """Direct annotations, and the terms they use with all their ancestors. Ids lose `GO:` and zeros."""
    annotations = select(
        sources.entrez,
        " UNION ".join(
            f"""SELECT CAST(gene_id AS INTEGER) AS entrez, CAST(substr(go_id, 4) AS INTEGER) AS term, evidence
                FROM go_{aspect} JOIN genes USING (_id) WHERE evidence != 'ND'"""
            for aspect in _ASPECTS
        ),
    ).sort_values(["entrez", "term", "evidence"])
    annotations = annotations[annotations["entrez"].isin(genes.astype(int))]
    terms = select(
        sources.go,
        """SELECT _id, CAST(substr(go_id, 4) AS INTEGER) AS term, term AS name, ontology AS aspect, definition
           FROM go_term WHERE ontology != 'universal' ORDER BY go_id""",
    ).set_index("_id")
    edges = select(sources.go, " UNION ".join(f"SELECT * FROM go_{aspect}_parents" for aspect in _ASPECTS))
    edges = edges.assign(child=edges["_id"].map(terms["term"]), parent=edges["_parent_id"].map(terms["term"]))
    # Only these two relations carry an annotation upwards; `regulates` does not.
    edges = edges[edges["relationship_type"].isin(["isa", "part of"])].dropna().astype({"parent": int})

    used = set(annotations["term"])
    while parents := set(edges.loc[edges["child"].isin(used), "parent"]) - used:
        used |= parents
    terms = terms[terms["term"].isin(used)].set_index("term")
    by_relation = edges.sort_values("parent").groupby(["relationship_type", "child"])["parent"].agg(_spaced)
    return {
        "go-annotations": annotations.groupby("entrez").agg(_spaced).reset_index(),
        "go-terms": terms[["name", "aspect"]]
        .assign(is_a=by_relation["isa"], part_of=by_relation["part of"])
        .reset_index(),
        "go-definitions": terms[["definition"]].replace(r"\s+", " ", regex=True).reset_index(),
    }


def pathways(sources: Sources, genes: pd.Series) -> pd.DataFrame:
    objects = _lazy_objects(sources.msigdb)
    sets = _data_frame(objects["msigdbr_genesets"]).set_index("gs_id")
    sets = sets[(sets["gs_cat"] == "H") | (sets["gs_subcat"] == "CP:REACTOME")]
    members = _memberships(objects["msigdbr_geneset_genes"])
    members = members[members["gs_id"].isin(sets.index)].merge(_data_frame(objects["msigdbr_genes"]))
    members = members[members["human_entrez_gene"].isin(genes.astype(int))].sort_values("human_entrez_gene")
    hallmark = sets["gs_cat"] == "H"
    spoken = sets["gs_name"].str.removeprefix("HALLMARK_").str.replace("_", " ")
    table = {
        "id": sets["gs_name"].where(hallmark, sets["gs_exact_source"]),
        "source": hallmark.map({True: "hallmark", False: "Reactome"}),
        "name": spoken.where(hallmark, sets["gs_description"]).str.strip(),
        "genes": members.groupby("gs_id")["human_entrez_gene"].unique().map(_spaced),
    }
    return pd.DataFrame(table).sort_values("id")


def _spaced(values: pd.Series) -> str:
    return " ".join(map(str, values))


def _lazy_objects(database: Path) -> dict[str, bytes]:
    """The objects of an R lazy-load database: each is its size, a `Z`, and a raw LZMA2 stream."""
    packed = database.read_bytes()
    places = rdata.read_rds(database.with_suffix(".rdx"))["variables"]
    filters = [{"id": lzma.FILTER_LZMA2}]
    return {
        name: lzma.decompress(packed[start + 5 : start + size], lzma.FORMAT_RAW, filters=filters)
        for name, (start, size) in places.items()
    }


def _data_frame(serialised: bytes) -> pd.DataFrame:
    with warnings.catch_warnings(action="ignore"):  # that a tibble is read as a plain data frame
        return rdata.conversion.convert(rdata.parser.parse_data(serialised, extension=".rds"))


def _memberships(serialised: bytes) -> pd.DataFrame:
    """A column of set ids and one of integers, cut from the bytes: they are too long for rdata."""
    sets = re.findall(rb"(?s)\x00\x04\x00\x09\x00\x00\x00.(M\d+)", serialised)
    header = b"\x00\x00\x00\x0d" + len(sets).to_bytes(4)
    genes = np.frombuffer(serialised, ">i4", len(sets), serialised.index(header) + len(header))
    return pd.DataFrame({"gs_id": [name.decode() for name in sets], "gene_id": genes.astype(int)})
