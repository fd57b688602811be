"""Removes things from the database and the graph, with every trace that they left elsewhere."""

import re
from collections.abc import Collection
from dataclasses import replace

from app.knowledge import graph
from app.storage import cohorts, jobs, ontologies, profiles, samples, tasks
from app.storage.database import Connection
from ontology.exchange.importing import without_absent_samples


def remove_sample(db: Connection, sample: samples.StoredSample) -> None:
    samples.remove(db, [sample.id])
    graph.drop(db, ["sample"], [sample.id])
    remove_notes_on_absent_samples(db)
    profiles.drop_unused_platforms(db)
    for cohort in (cohorts.every(db)[cohort_id] for cohort_id in sample.cohorts):
        notes = [note for note in cohort.notes if not _mentions(note, sample.name)]
        cohorts.put(db, replace(cohort, notes=notes, revision=cohorts.new_revision()))
        graph.put_cohort(db, cohort.id)
        for task in tasks.of_cohort(db, cohort.id):
            # These show single patients, so they cannot wait for the refit.
            findings = replace(tasks.findings(db, task.definition.id), survival=(), treatments=())
            tasks.set_findings(db, task.definition.id, findings)
            graph.put_task(db, task, findings)
    _remove_failures_that_mention(db, [sample])


def remove_cohort(db: Connection, cohort: cohorts.StoredCohort) -> None:
    """Posted samples that had joined the cohort stay, as posted samples."""
    members = cohorts.members(db, cohort.id)
    study = samples.in_study(db, cohort.study)
    _remove_failures_that_mention(db, study)
    own = [sample.id for sample in study]
    samples.remove(db, own)
    graph.drop(db, ["sample"], own)
    remove_notes_on_absent_samples(db)
    remove_tasks(db, [task.definition.id for task in tasks.of_cohort(db, cohort.id)])
    cohorts.remove(db, cohort.id)
    graph.drop(db, ["cohort"], [cohort.id])
    graph.put_samples(db, members)
    profiles.drop_unused_platforms(db)
    for job in jobs.every(db):
        if job.subject == cohort.id and job.finished:
            jobs.remove(db, job.id)


def remove_tasks(db: Connection, task_ids: Collection[str]) -> None:
    touched = set().union(*(samples.touched_by(db, task_id) for task_id in task_ids))
    for task_id in task_ids:
        tasks.remove(db, task_id)
    graph.drop(db, ["task", "comparison", "panel"], task_ids)
    graph.put_samples(db, touched)


def remove_notes_on_absent_samples(db: Connection) -> None:
    """What an imported ontology says of a sample does not outlive the sample."""
    imported = ontologies.every(db)
    stored = {sample.id for sample in samples.every(db)} if imported else set()
    for name, one in imported.items():
        triples = without_absent_samples(one.triples, stored)
        if gone := one.kept - triples.count("\n"):
            ontologies.remove(db, name)
            ontologies.put(
                db, name, replace(one, triples=triples, kept=one.kept - gone, dropped=one.dropped + gone)
            )
            graph.put_ontology(db, name, triples)


def _remove_failures_that_mention(db: Connection, gone: Collection[samples.StoredSample]) -> None:
    for job in jobs.every(db):
        if job.error and any(_mentions(job.error, sample.name) for sample in gone):
            jobs.remove(db, job.id)


def _mentions(text: str, name: str) -> bool:
    """A name that is a plain number or word counts only in quotes."""
    spellings = (repr(name),) if name.isdecimal() or name.isalpha() else (name, repr(name)[1:-1])
    return any(one in text and re.search(rf"(?<!\w){re.escape(one)}(?!\w)", text) for one in spellings)
