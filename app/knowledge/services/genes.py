"""Genes: found by any of their names, with all that the graph says of them."""

from collections import defaultdict
from functools import lru_cache

from analytics.features import Feature
from app.errors import NotFound
from app.genes.catalogue import load_catalogue
from app.knowledge import views
from app.knowledge.measurements import gene_columns
from app.knowledge.repository import Repository
from app.storage import profiles
from ontology import queries
from ontology.vocabulary import gene_iri

UNMAPPED = "feature:"
"""Starts the id of the gene behind a feature that maps to no known gene."""
_MATCHES = 50


def gene_id(feature: Feature) -> str:
    return feature.gene or UNMAPPED + feature.name


class _Platform:
    def __init__(self, names: tuple[str, ...]) -> None:
        self.gene_of = {feature.name: gene_id(feature) for feature in gene_columns(names).values()}
        self.features_of: dict[str, list[str]] = defaultdict(list)
        for name, gene in self.gene_of.items():
            self.features_of[gene].append(name)


class Genes:
    def __init__(self, repository: Repository) -> None:
        self._repository = repository
        self._platform = lru_cache(32)(
            lambda platform: _Platform(repository.read(profiles.features, platform))
        )

    def get(self, text: str) -> views.Gene:
        return self._repository.answer(("gene", text), lambda: self._gene(self.identify(text)))

    def search(self, text: str) -> list[views.GeneSummary]:
        found = filter(None, [self._find(text), *load_catalogue().search(text, _MATCHES)])
        return [_summary(gene) for gene in dict.fromkeys(found)]

    def identify(self, text: str) -> str:
        if not (gene := self._find(text)):
            raise NotFound(
                f"There is no gene {text!r}. Give a symbol, an alias, an Entrez or Ensembl id, or a feature."
            )
        return gene

    def iri(self, gene: views.GeneSummary) -> str:
        return gene_iri(_subject(gene.id))

    def samples_with(self, text: str, task: str | None) -> set[str]:
        return queries.samples_with_gene(self._repository.graph, _subject(self.identify(text)), task)

    def _platforms(self) -> dict[str, _Platform]:
        return {id_: self._platform(cohort.platform) for id_, cohort in self._repository.cohorts().items()}

    def _find(self, text: str) -> str | None:
        """A known gene wins over a feature that merely has the same name, such as a row number."""
        text = text.strip()
        platforms = self._platforms().values()
        if text.startswith(UNMAPPED) and any(text in platform.features_of for platform in platforms):
            return text
        measured = [platform.gene_of[text] for platform in platforms if text in platform.gene_of]
        return load_catalogue().find(text) or min(measured, default=None)

    def _gene(self, gene: str) -> views.Gene:
        graph, subject, catalogue = self._repository.graph, _subject(gene), load_catalogue()
        known = {}
        if isinstance(subject, str):
            info = catalogue.gene(subject)
            known = vars(info) | {"terms": [views.Term(**vars(catalogue.term(term))) for term in info.terms]}
        return views.Gene(
            **(vars(_summary(gene)) | known),
            features={
                cohort: tuple(platform.features_of[gene])
                for cohort, platform in self._platforms().items()
                if gene in platform.features_of
            },
            discriminant_for=tuple(queries.discriminant_for(graph, subject)),
            important_for=tuple(
                views.Importance(**vars(row)) for row in queries.importance_of(graph, subject)
            ),
        )


def _subject(gene: str) -> Feature | str:
    return Feature(gene.removeprefix(UNMAPPED)) if gene.startswith(UNMAPPED) else gene


def _summary(gene: str) -> views.GeneSummary:
    if gene.startswith(UNMAPPED):
        return views.GeneSummary(id=gene, symbol=None, name=f"The gene behind {gene.removeprefix(UNMAPPED)}")
    info = load_catalogue().gene(gene)
    return views.GeneSummary(id=gene, symbol=info.symbol, name=info.name)
