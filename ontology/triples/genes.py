"""Features, the genes that they measure, and those genes' records in BGO."""

from collections.abc import Iterable

from analytics.features import Feature
from ontology.facts import Annotations, GeneInfo, TermInfo
from ontology.terms import BGO_TERMS
from ontology.triples.writer import Iri, Writer, bgo, cns
from ontology.vocabulary import (
    IDENTIFIERS,
    bgo_gene_iri,
    feature_iri,
    gene_iri,
    resource_iri,
    term_iri,
)

_TRANSCRIPTION_REGULATOR = "GO:0140110"
_BRAIN_FUNCTIONS = {term.matches[0]: id for id, term in BGO_TERMS.items() if term.kind == "BrainFunction"}


def write_feature(out: Writer, feature: Feature, annotations: Annotations) -> None:
    node, gene = Iri(feature_iri(feature)), Iri(gene_iri(feature))
    out.add(node, a=cns("Feature"), rdfs__label=feature.name, measures=gene)
    out.add(gene, is_measured_by=node)
    if feature.gene:
        out.need([annotations.gene(feature.gene)])
    else:
        out.add(gene, a=[cns("Gene"), cns("UnidentifiedGene")], rdfs__label=f"gene behind {feature.name}")


def write_gene(out: Writer, gene: GeneInfo, annotations: Annotations) -> None:
    node, document = Iri(gene_iri(gene.entrez)), Iri(bgo_gene_iri(gene.entrez))
    matches = [
        _external("ncbigene", gene.entrez),
        *([_external("hgnc", gene.hgnc.removeprefix("HGNC:"))] if gene.hgnc else []),
        *(_external("ensembl", id) for id in gene.ensembl),
    ]
    out.add(
        node,
        a=cns("Gene"),
        rdfs__label=gene.symbol,
        symbol=gene.symbol,
        entrez_id=gene.entrez,
        skos__exactMatch=matches,
        has_BGO_document=document,
    )

    go_terms = [id for id in gene.terms if id.startswith("GO:")]
    implied = _with_ancestors(go_terms, annotations)
    functions = [bgo(name) for id, name in _BRAIN_FUNCTIONS.items() if id in implied]
    out.need([annotations.term(id) for id in gene.terms])
    out.add(
        document,
        a=[
            bgo("Gene"),
            bgo("BrainFunctionGene") if functions else None,
            bgo("RegulatoryGene") if _TRANSCRIPTION_REGULATOR in implied else None,
        ],
        rdfs__label=gene.symbol,
        oboInOwl__hasExactSynonym=gene.aliases,
        skos__exactMatch=matches,
        is_BGO_document_of=node,
        bgo__full_name=gene.name,
        bgo__cytogenetic_location=gene.location,
        bgo__annotated_with=[Iri(term_iri(id)) for id in go_terms],
        bgo__in_pathway=[Iri(term_iri(id)) for id in gene.terms if not id.startswith("GO:")],
        bgo__involved_in=functions,
    )
    for accession in gene.products:
        protein = Iri(resource_iri("protein", accession))
        out.add(document, bgo__encodes=protein)
        out.add(
            protein,
            a=bgo("Protein"),
            rdfs__label=accession,
            skos__exactMatch=_external("uniprot", accession),
            bgo__is_encoded_by=document,
        )


def write_term(out: Writer, term: TermInfo, annotations: Annotations) -> None:
    node = term_iri(term.id)
    out.add(
        node,
        rdfs__label=term.name,
        obo__IAO_0000115=term.definition or None,
        oboInOwl__hasOBONamespace=term.namespace,
        oboInOwl__hasDbXref=term.id,
    )
    if term.id.startswith("GO:"):
        out.need([annotations.term(id) for id in (*term.parents, *term.part_of)])
        out.add(
            node,
            a=bgo("GOTerm"),
            bgo__is_a_kind_of=[Iri(term_iri(id)) for id in term.parents],
            bgo__is_part_of=[Iri(term_iri(id)) for id in term.part_of],
        )
    else:
        out.add(node, a=bgo("Pathway"))


def mention(out: Writer, feature: Feature) -> Iri:
    """The feature's address, for a chunk that then needs it."""
    out.need([feature])
    return Iri(feature_iri(feature))


def _external(registry: str, id: str) -> Iri:
    return Iri(IDENTIFIERS + registry).below(id)


def _with_ancestors(ids: Iterable[str], annotations: Annotations) -> set[str]:
    found, pending = set(ids), list(ids)
    while pending:
        term = annotations.term(pending.pop())
        parents = {*term.parents, *term.part_of} - found
        found |= parents
        pending.extend(parents)
    return found
