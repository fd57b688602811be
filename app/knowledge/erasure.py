"""Removes things from the database and the graph, with every trace that they left elsewhere."""

from collections.abc import Collection
from dataclasses import replace

from app.knowledge import graph
from app.storage import chunks, cohorts, definitions, jobs, ontologies, profiles, samples, tasks
from app.storage.database import Connection
from app.storage.documents import StoredOntology, TaskDefinition, column_in
from ontology.exchange.importing import without_absent_samples


def remove_samples(db: Connection, gone: Collection[samples.StoredSample]) -> None:
    ids, cohort_ids = {sample.id for sample in gone}, {id_ for sample in gone for id_ in sample.cohorts}
    samples.remove(db, ids)
    graph.drop(db, ["sample"], ids)
    _remove_notes_on_absent_samples(db)
    profiles.drop_unused_platforms(db)
    states = definitions.states(db)
    for task in definitions.of_cohorts(db, cohort_ids):
        # An outdated fit may rest on a label that the sample has lost since.
        if any(task.id in sample.labels for sample in gone) or states[task.id].outdated:
            tasks.set_model_file(db, task.id, None)
            definitions.mark_outdated(db, task.id)
            withdraw_patient_findings(db, task.id)
    for cohort_id in cohort_ids:
        graph.put_changed_cohort(db, cohort_id)


def withdraw_patient_findings(db: Connection, task_id: str) -> None:
    """Survival and treatments show single patients, so they cannot wait for the refit that this calls for."""
    findings = tasks.findings(db, task_id)
    if findings.survival or findings.treatments:
        findings = replace(findings, survival=(), treatments=())
        tasks.set_findings(db, task_id, findings)
        graph.put_task(db, tasks.get(db, task_id), findings)
        definitions.mark_outdated(db, task_id)


def remove_cohort(db: Connection, cohort: cohorts.StoredCohort) -> None:
    """A task that has other cohorts awaits a refit. Posted members stay, without its labels."""
    members, used_by = cohorts.members(db, cohort.id), definitions.of_cohorts(db, [cohort.id])
    own = [sample.id for sample in samples.in_study(db, cohort.study)]
    samples.remove(db, own)
    graph.drop(db, ["sample"], own)
    _remove_notes_on_absent_samples(db)
    for sample in samples.with_ids(db, members).values():
        others = definitions.of_cohorts(db, set(sample.cohorts) - {cohort.id})
        lost = _label_cells(sample, used_by) - _label_cells(sample, others)
        samples.set_attributes(db, sample.id, {k: v for k, v in sample.attributes.items() if k not in lost})
    for task in used_by:
        if rest := tuple(id_ for id_ in task.cohorts if id_ != cohort.id):
            remove_fit(db, task.id)
            _remove_from_provenance(db, task.id, cohort.id)
            definitions.put(db, replace(task, cohorts=rest))
        else:
            remove_task(db, task.id)
    cohorts.remove(db, cohort.id)
    graph.drop(db, ["cohort"], [cohort.id])
    graph.put_samples(db, members)
    profiles.drop_unused_platforms(db)
    named = [
        job for job in jobs.every(db) if job.subject == cohort.id or repr(cohort.id) in (job.error or "")
    ]
    _remove_jobs(db, named, "cohort")


def remove_task(db: Connection, task_id: str) -> None:
    touched = samples.touched_by(db, task_id)
    definitions.remove(db, task_id)
    graph.drop(db, ["task", "comparison", "panel"], [task_id])
    graph.put_samples(db, touched)
    _remove_jobs(db, [job for job in jobs.every(db) if task_id in job.tasks], "task")


def remove_fit(db: Connection, task_id: str) -> None:
    """The task stays defined, with its labels."""
    touched = samples.touched_by(db, task_id)
    tasks.remove_members_diagnoses(db, task_id)
    tasks.remove_analyses(db, task_id)
    tasks.remove(db, task_id)
    graph.drop(db, ["task", "comparison", "panel"], [task_id])
    graph.put_samples(db, touched)


def about_stored_samples(ontology: StoredOntology, stored: Collection[str]) -> StoredOntology:
    """What an imported ontology says of a sample does not outlive the sample."""
    triples = without_absent_samples(ontology.triples, stored)
    gone = ontology.kept - triples.count("\n")
    return replace(ontology, triples=triples, kept=ontology.kept - gone, dropped=ontology.dropped + gone)


def _remove_from_provenance(db: Connection, task_id: str, cohort_id: str) -> None:
    """Posted samples keep their diagnoses, whose models name the cohorts that they were fitted to."""
    scrubbed = {}
    for id_, one in tasks.diagnoses_in(db, task_id).items():
        rest = tuple(other for other in one.model.reference if other != cohort_id)
        scrubbed[id_] = replace(one, model=replace(one.model, cohort=next(iter(rest), ""), cohorts=rest))
    chunks.drop(db, {one.model.owner for one in scrubbed.values()})
    tasks.put_diagnoses(db, scrubbed.items())
    graph.put_samples(db, scrubbed)


def _remove_notes_on_absent_samples(db: Connection) -> None:
    imported = ontologies.every(db)
    stored = samples.ids(db) if imported else set()
    for name, before in imported.items():
        if (after := about_stored_samples(before, stored)) != before:
            ontologies.remove(db, name)
            ontologies.put(db, name, after)
            graph.put_ontology(db, name, after.triples)


def _label_cells(sample: samples.StoredSample, of: Collection[TaskDefinition]) -> set[str]:
    return {column_in(sample.attributes, column) for task in of for column in task.label_columns}


def _remove_jobs(db: Connection, concerned: Collection[jobs.Job], what: str) -> None:
    for job in concerned:
        if job.finished:
            jobs.remove(db, job.id)
        else:
            jobs.cancel(db, job.id, f"The job was cancelled, because its {what} was deleted.")
