"""From any fact, and from the schema, to chunks."""

import hashlib
from functools import cache
from pathlib import Path

from analytics.features import Feature
from ontology import facts
from ontology.diagnoses import DiagnosisTerm, built_in, diagnoses
from ontology.triples.clinical import write_diagnosis
from ontology.triples.genes import write_feature, write_gene, write_term
from ontology.triples.methods import write_comparison, write_panel
from ontology.triples.provenance import write_model
from ontology.triples.samples import write_cohort, write_sample
from ontology.triples.tasks import write_task
from ontology.triples.writer import Chunk, Writer


def render(fact: facts.Fact, annotations: facts.Annotations) -> Chunk:
    """The fact's triples. The first of them has the fact's own address as its subject."""
    out = Writer(fact.owner)
    match fact:
        case facts.Sample():
            write_sample(out, fact)
        case facts.Cohort():
            write_cohort(out, fact)
        case facts.Task():
            write_task(out, fact, annotations)
        case facts.TaskComparison():
            write_comparison(out, fact)
        case facts.TaskPanel():
            write_panel(out, fact)
        case facts.Model():
            write_model(out, fact)
        case Feature():
            write_feature(out, fact, annotations)
        case facts.GeneInfo():
            write_gene(out, fact, annotations)
        case facts.TermInfo():
            write_term(out, fact, annotations)
        case DiagnosisTerm():
            write_diagnosis(out, fact)
    return out.chunk()


def module_chunks() -> list[Chunk]:
    return list(_modules())


@cache
def _modules() -> tuple[Chunk, Chunk]:
    from ontology.schema.bgo import build_bgo
    from ontology.schema.cns import build_cns

    bgo = build_bgo()
    cns = build_cns(bgo)
    out = Writer("module:cns")
    for id in sorted(built_in()):
        write_diagnosis(out, diagnoses()[id])
    return Chunk("module:bgo", bgo.ntriples()), Chunk("module:cns", cns.ntriples() + out.chunk().triples)


@cache
def vocabulary_version() -> str:
    """A hash of the code that decides what chunks say, so that no change can leave old ones in use."""
    package = Path(__file__).parent.parent
    patterns = ("*.py", "schema/*.py", "schema/*.toml", "schema/*.xz", "triples/*.py")
    paths = [path for pattern in patterns for path in sorted(package.glob(pattern))]
    return hashlib.sha256(b"".join(path.read_bytes() for path in paths)).hexdigest()[:16]
