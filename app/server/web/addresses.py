"""Where each thing's page is, here and in outside databases."""

from urllib.parse import quote, urlencode

from analytics.features import Feature
from app.knowledge.builtin import ATLAS
from app.knowledge.services.genes import gene_id
from ontology.vocabulary import segment


def address(*path: str, **parameters: object) -> str:
    """Any text stays one segment. Parameters that are None are left out."""
    query = urlencode({name: value for name, value in parameters.items() if value is not None}, doseq=True)
    return "/" + "/".join(map(segment, path)) + (f"?{query}" if query else "")


def gene_address(feature: str, entrez: str | None) -> str:
    return address("genes", gene_id(Feature(feature, entrez)))


def class_address(task_id: str, label: str) -> str:
    return address("atlas", label) if task_id == ATLAS else address("tasks", task_id, **{"class": label})


def ontology_address(curie: str) -> str:
    """Of a term of MONDO, NCIt or any other OBO ontology."""
    return "https://purl.obolibrary.org/obo/" + quote(curie.replace(":", "_"))


_OUTSIDE = {
    "NCBI Gene": "https://www.ncbi.nlm.nih.gov/gene/",
    "HGNC": "https://www.genenames.org/data/gene-symbol-report/#!/hgnc_id/",
    "Ensembl": "https://www.ensembl.org/Homo_sapiens/Gene/Summary?g=",
}
_TERMS = {
    "GO:": "https://amigo.geneontology.org/amigo/term/",
    "R-HSA-": "https://reactome.org/content/detail/",
    "HALLMARK_": "https://www.gsea-msigdb.org/gsea/msigdb/cards/",
}


def outside_address(database: str, id: str) -> str:
    return _OUTSIDE[database] + quote(id, safe=":")


def term_address(id: str) -> str:
    return next(base for start, base in _TERMS.items() if id.startswith(start)) + quote(id, safe=":")
