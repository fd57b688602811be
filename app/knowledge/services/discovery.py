"""What is known about a task's classes, and about the survival of any cohort's patients."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import TYPE_CHECKING

from analytics.features import Feature
from analytics.findings import (
    DiscriminantGene,
    Enrichment,
    Findings,
    Grouping,
    HazardRatio,
    Network,
    SurvivalTest,
    Treatment,
)
from analytics.models.tree import TOP_LEVEL
from app.errors import BadInput
from app.genes.catalogue import load_catalogue
from app.knowledge.measurements import Measurements
from app.knowledge.names import chosen, one_or_many
from app.knowledge.reference import TaskReference, reference_cohorts, reference_labels
from app.knowledge.repository import Repository
from app.storage import chunks, cohorts, samples, tasks
from app.storage.database import Connection
from ontology import queries
from ontology.store.graph import Graph

if TYPE_CHECKING:
    from analytics.statistics.contrasts import Contrast
    from app.discovery.evidence import Evidence


class Discovery:
    """Survival that is worked out on request loads statsmodels only then, since that takes a second."""

    def __init__(self, repository: Repository) -> None:
        self._repository = repository
        self._discriminant = lru_cache(64)(self._query_discriminant)

    def discriminant_genes(self, task_id: str, label: str | None = None) -> list[DiscriminantGene]:
        """Asked of the graph, so that REST and SPARQL cannot disagree."""
        repository, classes = self._repository, self._classes(task_id, label)
        genes = self._discriminant(task_id, repository.read(chunks.changed_at, f"task:{task_id}"))
        return [gene for gene in genes if gene.label in classes]

    def enrichment(self, task_id: str, label: str | None = None) -> list[Enrichment]:
        """With the symbols of today's catalogue."""
        classes, symbol = self._classes(task_id, label), load_catalogue().symbol
        return [
            replace(term, symbols=tuple(map(symbol, term.genes)))
            for term in self._findings(task_id).enrichment
            if term.label in classes
        ]

    def treatments(self, task_id: str) -> list[Treatment]:
        return list(self._findings(task_id).treatments)

    def networks(self, task_id: str, label: str | None = None) -> list[Network]:
        classes = self._classes(task_id, label)
        return [network for network in self._findings(task_id).networks if network.label in classes]

    def survival(
        self,
        task_id: str,
        by: Grouping | None = None,
        name: str | None = None,
        *,
        endpoint: str | None = None,
        time: str | None = None,
        event: str | None = None,
    ) -> list[SurvivalTest]:
        """The tests made when the task was fitted, or those of another endpoint, gene or attribute."""
        findings = self._findings(task_id)
        if not (name or endpoint or time or event):
            return [test for test in findings.survival if by in (None, test.by)]
        from app.discovery.follow_up import Endpoint
        from app.discovery.survival import survival_asked

        evidence = self._repository.reference(task_id).evidence()
        return survival_asked(
            evidence, by, name, findings.discriminant_genes, Endpoint(endpoint, time, event)
        )

    def cohort_survival(
        self,
        cohort_id: str,
        by: Grouping | None = None,
        name: str | None = None,
        *,
        endpoint: str | None = None,
        time: str | None = None,
        event: str | None = None,
    ) -> list[SurvivalTest]:
        """Of all its samples, labelled or not: by every attribute, or by the named gene or attribute."""
        from app.discovery.follow_up import Endpoint
        from app.discovery.survival import survival_asked

        if by == "prediction" or (by == "gene" and not name):
            raise BadInput("A cohort has no predictions or genes of its own. Name a gene, or ask a task.")
        (evidence,) = self._cohorts([cohort_id])
        return survival_asked(evidence, by, name, (), Endpoint(endpoint, time, event))

    def class_survival(self, task_id: str, parent: str = TOP_LEVEL) -> SurvivalTest | None:
        """Between the classes of one level, if any has follow-up. It reads no expression values."""
        repository = self._repository
        reference_cohorts(task := repository.task(task_id))

        def compare() -> SurvivalTest | None:
            import numpy as np

            from app.discovery.follow_up import Endpoint
            from app.discovery.survival import STORED_POINTS, Patients

            with repository.database.reading() as db:
                observed, stored = reference_labels(db, task), cohorts.every(db)
                rows = samples.with_ids(db, list(observed))
            members, ids = set(task.model.reference), tuple(observed)
            homes = tuple(stored[min(members.intersection(rows[id_].cohorts))] for id_ in ids)
            data = Measurements(
                homes, ids, tuple(rows[id_].attributes for id_ in ids), (), np.empty((len(ids), 0))
            )
            evidence = TaskReference(task, data, np.array(list(observed.values()))).evidence(parent)
            patients = Patients(evidence, Endpoint(), STORED_POINTS)
            return patients.by_attribute("class") if patients.rows else None

        return repository.remembered(("class survival", task_id, parent), compare)

    def endpoints(self, cohort_id: str) -> list[str]:
        """Those for which a cohort has times and events, such as `os` and `pfs`."""
        return list(self._repository.read(_endpoints, self._repository.cohort(cohort_id).id))

    def cox(
        self,
        cohort_ids: str | Sequence[str],
        genes: str | Sequence[str] = (),
        columns: str | Sequence[str] = (),
        *,
        strata: str | Sequence[str] = (),
        endpoint: str | None = None,
        time: str | None = None,
        event: str | None = None,
    ) -> list[HazardRatio]:
        """One Cox model of all these genes and columns. Each cohort is a stratum."""
        from app.discovery.cox import cox_regression
        from app.discovery.follow_up import Endpoint

        if not (ids := list(dict.fromkeys(one_or_many(cohort_ids)))):
            raise BadInput("Name at least one cohort.")
        genes, columns, strata = (list(filter(None, one_or_many(it))) for it in (genes, columns, strata))
        return cox_regression(self._cohorts(ids), genes, columns, strata, Endpoint(endpoint, time, event))

    def task_cox(
        self, task_id: str, genes: Sequence[str] = (), columns: Sequence[str] = ()
    ) -> list[HazardRatio]:
        """On the task's labelled samples. By default, of its classes, age and sex."""
        from app.discovery.cox import class_cox

        return class_cox(self._repository.reference(task_id).evidence(), genes, columns)

    def contrasts(self, task_id: str, labels: Sequence[str]) -> tuple[Sequence[Feature], dict[str, Contrast]]:
        """Every feature's statistics, for these classes of the top level."""
        from app.discovery.genes import contrasts_of

        found = contrasts_of(evidence := self._repository.reference(task_id).evidence())
        return evidence.features, {label: found.against_rest(label) for label in labels}

    def _cohorts(self, cohort_ids: Sequence[str]) -> Iterator[Evidence]:
        """One at a time, to spare memory. A sample that several of them hold counts in the first."""
        import numpy as np

        from app.discovery.evidence import Evidence, Origin

        seen: set[str] = set()
        for cohort in [self._repository.cohort(id_) for id_ in cohort_ids]:
            with self._repository.database.reading() as db:
                if not (ids := [id_ for id_ in cohorts.members(db, cohort.id) if id_ not in seen]):
                    raise BadInput(f"The cohort {cohort.id!r} has no samples of its own. Leave it out.")
                data = Measurements.load(db, cohort, ids)
            seen.update(ids)
            origins = [Origin(cohort.id, cohort.study, cohort.platform, cohort.scale)] * len(ids)
            labels = np.full(len(ids), "")
            yield Evidence(
                cohort.id, data.X, labels, data.features, data.attributes, (), data.patients, origins=origins
            )

    def _query_discriminant(self, task_id: str, changed_at: int | None) -> list[DiscriminantGene]:
        """Of the task's own triples, so that neither the samples' loading nor their changes delay it."""
        with self._repository.database.reading() as db:
            graph = Graph.of(chunks.with_needs(db, f"task:{task_id}", except_kind="term"))
        return queries.discriminant_genes(graph, task_id)

    def _findings(self, task_id: str) -> Findings:
        return self._repository.read(tasks.findings, self._repository.task(task_id).definition.id)

    def _classes(self, task_id: str, label: str | None) -> tuple[str, ...]:
        classes = tuple(self._repository.task(task_id).parameters.tree.parents)
        return (chosen(label, classes, "class"),) if label else classes


def _endpoints(db: Connection, cohort_id: str) -> tuple[str, ...]:
    from app.discovery.follow_up import endpoints

    rows = samples.with_ids(db, cohorts.members(db, cohort_id)).values()
    return tuple(endpoints([sample.attributes for sample in rows])) if rows else ()
