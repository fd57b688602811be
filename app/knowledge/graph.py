"""Keeps the graph's chunks in step with the database, inside the transaction that changes it."""

from collections.abc import Iterable, Iterator, Sequence

from analytics.findings import Findings
from app.genes.catalogue import load_catalogue
from app.knowledge.measurements import found_scale, gene_columns
from app.storage import chunks, cohorts, definitions, ontologies, profiles, samples, tasks
from app.storage.database import Connection
from app.storage.documents import StoredTask
from ontology import facts
from ontology.triples import module_chunks, render, vocabulary_version

_HEADLINE_METRICS = ("accuracy", "balanced_accuracy", "auc", "brier", "call_rate", "permutation_p")


def put(db: Connection, owned: Iterable[facts.Fact]) -> None:
    """Render these facts, and whatever they need that the database lacks."""
    catalogue = load_catalogue()
    released: set[str] = set()
    seen: set[str] = set()

    def write(fact: facts.Fact, *, shared: bool) -> None:
        chunk = render(fact, catalogue)
        needs = {need.owner: need for need in chunk.needs}
        released.update(chunks.put(db, chunk.owner, chunk.triples, needs, shared=shared))
        for owner, need in needs.items():
            if owner not in seen:
                seen.add(owner)
                if not chunks.has(db, owner):
                    write(need, shared=True)

    for fact in owned:
        write(fact, shared=False)
    chunks.drop_unneeded(db, released)


def put_samples(db: Connection, ids: Iterable[str]) -> None:
    put(db, _samples(db, samples.with_ids(db, ids).values()))


def put_changed_cohort(db: Connection, cohort_id: str) -> None:
    """For a new cohort, or one whose members changed: also renews all that is derived from them."""
    cohorts.refresh_digest(db, cohort_id)
    definitions.refresh(db, definitions.of_cohorts(db, [cohort_id]))
    _put_cohort(db, cohort_id)


def _put_cohort(db: Connection, cohort_id: str) -> None:
    cohort = cohorts.every(db)[cohort_id]
    features = gene_columns(names := profiles.features(db, cohort.platform)).values()
    profiles.set_mapped(db, cohort.platform, sum(feature.gene is not None for feature in features))
    cohorts.set_found_scale(db, cohort_id, found_scale(db, cohort))
    shape = len(cohorts.members(db, cohort_id)), len(names)
    put(db, [facts.Cohort(cohort.id, cohort.study, *shape, cohort.digest, cohort.source, cohort.published)])


def put_task(db: Connection, task: StoredTask, findings: Findings) -> None:
    metrics = {name: getattr(task.evaluation, name) for name in _HEADLINE_METRICS}
    definition, tree = task.definition, task.parameters.tree
    put(
        db,
        [
            facts.Task(
                definition.id,
                definition.title,
                task.model.classes,
                task.model,
                metrics,
                findings,
                tree.parents,
                tree.names,
                task.validations,
            )
        ],
    )


def put_ontology(db: Connection, name: str, triples: str) -> None:
    chunks.put(db, f"import:{name}", triples)


def drop(db: Connection, kinds: Sequence[str], ids: Iterable[str]) -> None:
    chunks.drop(db, [f"{kind}:{id_}" for id_ in ids for kind in kinds])


def is_current(db: Connection) -> bool:
    return chunks.vocabulary(db) == vocabulary_version()


def everything(db: Connection) -> None:
    """Render the whole database anew, in this release's vocabulary."""
    chunks.start_over(db, vocabulary_version())
    for module in module_chunks():
        chunks.put(db, module.owner, module.triples)
    for cohort_id in cohorts.every(db):
        _put_cohort(db, cohort_id)
    definitions.refresh(db, definitions.every(db).values())
    for task_id, task in tasks.every(db).items():
        put_task(db, task, tasks.findings(db, task_id))
        put(
            db,
            filter(
                None,
                (
                    tasks.analysis(db, task_id, facts.TaskComparison),
                    tasks.analysis(db, task_id, facts.TaskPanel),
                ),
            ),
        )
    put(db, _samples(db, samples.every(db)))
    for name, ontology in ontologies.every(db).items():
        put_ontology(db, name, ontology.triples)


def _samples(db: Connection, stored: Iterable[samples.StoredSample]) -> Iterator[facts.Sample]:
    patient_columns = {cohort.study: cohort.patient_column for cohort in cohorts.every(db).values()}
    for it in stored:
        predictions = tuple(tasks.diagnoses_of(db, it.id))
        patient = it.attributes.get(patient_columns.get(it.study) or "")
        yield facts.Sample(
            it.id, it.name, it.study, it.cohorts, it.attributes, it.labels, predictions, patient
        )
