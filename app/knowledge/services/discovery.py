"""What is known about a task's classes: their genes, the genes' functions, survival and treatment."""

from functools import lru_cache

from app.errors import BadInput, NotFound
from app.genes.catalogue import load_catalogue
from app.knowledge import views
from app.knowledge.names import chosen
from app.knowledge.repository import Repository
from app.storage import chunks, tasks
from ontology import facts, queries
from ontology.store.graph import Graph


class Discovery:
    def __init__(self, repository: Repository) -> None:
        self._repository = repository
        self._discriminant = lru_cache(64)(self._query_discriminant)

    def discriminant_genes(self, task_id: str, label: str | None = None) -> list[views.DiscriminantGene]:
        """Asked of the graph, so that REST and SPARQL cannot disagree."""
        repository, classes = self._repository, self._classes(task_id, label)
        genes = self._discriminant(task_id, repository.read(chunks.changed_at, f"task:{task_id}"))
        return [gene for gene in genes if gene.label in classes]

    def enrichment(self, task_id: str, label: str | None = None) -> list[views.Enrichment]:
        classes, symbol = self._classes(task_id, label), load_catalogue().symbol
        return [
            views.Enrichment(**vars(term), symbols=tuple(map(symbol, term.genes)))
            for term in self._findings(task_id).enrichment
            if term.label in classes
        ]

    def treatments(self, task_id: str) -> list[views.Treatment]:
        reliable = self._repository.task(task_id).model.reliable
        return [views.Treatment(**vars(one), reliable=reliable) for one in self._findings(task_id).treatments]

    def networks(self, task_id: str, label: str | None = None) -> list[views.Network]:
        classes = self._classes(task_id, label)
        return [
            views.Network(**vars(one)) for one in self._findings(task_id).networks if one.label in classes
        ]

    def survival(
        self, task_id: str, by: facts.Grouping | None = None, name: str | None = None
    ) -> list[facts.SurvivalTest]:
        """The tests made when the task was fitted or, given a name, those of any gene or attribute."""
        if not name:
            return [test for test in self._findings(task_id).survival if by in (None, test.by)]
        if by not in ("gene", "attribute"):
            raise BadInput("A name goes with `by` set to gene or attribute.")
        from app.discovery.survival import survival_by

        reference = self._repository.reference(task_id)
        evidence = reference.evidence()
        if by == "attribute":
            return [survival_by(evidence, by, name)]
        gene, features = load_catalogue().find(name), reference.data.features
        columns = [column for column, one in enumerate(features) if one.name == name] or [
            column for column, one in enumerate(features) if gene and one.gene == gene
        ]
        if not columns:
            raise NotFound(f"The cohort of {task_id!r} does not measure {name!r}.")
        discriminant = [one.feature for one in self._findings(task_id).discriminant_genes]
        return [survival_by(evidence, by, column, discriminant) for column in columns]

    def _query_discriminant(self, task_id: str, changed_at: int | None) -> list[views.DiscriminantGene]:
        """Of the task's own triples, so that neither the samples' loading nor their changes delay it."""
        with self._repository.database.reading() as db:
            graph = Graph.of(chunks.with_needs(db, f"task:{task_id}", except_kind="term"))
        return [views.DiscriminantGene.of(task_id, one) for one in queries.discriminant_genes(graph, task_id)]

    def _findings(self, task_id: str) -> facts.Findings:
        return self._repository.read(tasks.findings, self._repository.task(task_id).definition.id)

    def _classes(self, task_id: str, label: str | None) -> tuple[str, ...]:
        classes = self._repository.task(task_id).model.classes
        return (chosen(label, classes, "class"),) if label else classes
