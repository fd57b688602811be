"""Genes: found by any of their names, with all that the graph says of them."""

from functools import lru_cache
from itertools import compress, filterfalse, repeat
from operator import eq

from analytics.features import Feature
from app.errors import NotFound
from app.genes.catalogue import is_control, load_catalogue
from app.knowledge import views
from app.knowledge.repository import Repository
from app.storage import chunks, profiles
from ontology import queries
from ontology.store.graph import Graph
from ontology.vocabulary import gene_iri

UNMAPPED = "feature:"
"""Starts the id of the gene behind a feature that maps to no known gene."""
_MATCHES = 50


def gene_id(feature: Feature) -> str:
    return feature.gene or UNMAPPED + feature.name


class _Platform:
    """Searched and not indexed, since an index of each platform would take seconds to build."""

    def __init__(self, names: tuple[str, ...]) -> None:
        self._names, self._genes = names, load_catalogue().resolve(names)

    def gene_of(self, name: str) -> str | None:
        if name not in self._names or is_control(name):
            return None
        return gene_id(Feature(name, self._genes[self._names.index(name)]))

    def features_of(self, gene: str) -> tuple[str, ...]:
        if gene.startswith(UNMAPPED):
            return (name,) if self.gene_of(name := gene.removeprefix(UNMAPPED)) == gene else ()
        return tuple(filterfalse(is_control, compress(self._names, map(eq, self._genes, repeat(gene)))))


class Genes:
    def __init__(self, repository: Repository) -> None:
        self._repository = repository
        self._platform = lru_cache(32)(
            lambda platform: _Platform(repository.read(profiles.features, platform))
        )
        self._own_graph = lru_cache(1)(self._load_own_graph)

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
        gene = self.identify(text)
        return queries.samples_with_gene(self._graph(gene), _subject(gene), task)

    def _graph(self, gene: str) -> Graph:
        """Loading the whole graph takes seconds, so until then the chunks that mention the gene answer."""
        whole = self._repository.graph
        return whole if whole.is_loaded else self._own_graph(gene, self._repository.database.counter())

    def _load_own_graph(self, gene: str, counter: int) -> Graph:
        subject = _subject(gene)
        owner = subject.owner if isinstance(subject, Feature) else load_catalogue().gene(subject).owner
        with self._repository.database.reading() as db:
            return Graph.of(chunks.with_dependents(db, owner))

    def _platforms(self) -> dict[str, _Platform]:
        return {id_: self._platform(cohort.platform) for id_, cohort in self._repository.cohorts().items()}

    def _find(self, text: str) -> str | None:
        """A known gene wins over a feature that merely has the same name, such as a row number."""
        text = text.strip()
        if text.startswith(UNMAPPED) and any(one.features_of(text) for one in self._platforms().values()):
            return text
        return load_catalogue().find(text) or min(
            filter(None, (one.gene_of(text) for one in self._platforms().values())), default=None
        )

    def _gene(self, gene: str) -> views.Gene:
        graph, subject, catalogue = self._graph(gene), _subject(gene), load_catalogue()
        known = {}
        if isinstance(subject, str):
            info = catalogue.gene(subject)
            known = vars(info) | {"terms": [views.Term(**vars(catalogue.term(term))) for term in info.terms]}
        return views.Gene(
            **(vars(_summary(gene)) | known),
            features={
                cohort: names
                for cohort, platform in self._platforms().items()
                if (names := platform.features_of(gene))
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
