"""Measures other methods on a task: a comparison, the search for a minimal panel, or rules."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

import numpy as np

from analytics.experiments.comparison import compare
from analytics.experiments.panel import minimal_panel
from analytics.experiments.rules import learn_rules
from analytics.findings import Rules
from analytics.preprocessing.folds import TooFewPatients, stratified_subsample
from analytics.types import Labels
from app.errors import BadInput
from app.jobs.work import Commit, Report, StaleInput
from app.knowledge import graph
from app.knowledge.reference import TaskReference
from app.knowledge.requests import Compare, FindPanel
from app.storage import tasks
from app.storage.database import Connection, Database
from ontology import facts

# Rules are learned while the user waits, so a larger reference is thinned, every class alike.
_RULE_SAMPLES = 300


@contextmanager
def _enough_patients() -> Iterator[None]:
    try:
        yield
    except TooFewPatients as error:
        raise BadInput(f"{error} Add samples of others.") from None


@_enough_patients()
def compare_methods(request: Compare, database: Database, report: Report) -> Commit:
    reference = _reference(database, request.task)
    data = reference.data
    found = compare(
        data.X,
        reference.y,
        data.patients,
        classifiers=request.classifiers,
        selectors=request.selectors,
        studies=_studies(reference),
        features=data.features,
        progress=lambda done: report(done, "Comparing methods"),
    )
    return _saving(facts.TaskComparison(**vars(found), task=request.task, model=reference.task.model))


@_enough_patients()
def find_panel(request: FindPanel, database: Database, report: Report) -> Commit:
    reference = _reference(database, request.task)
    data = reference.data
    found = minimal_panel(
        data.X,
        reference.y,
        data.patients,
        selector=request.selector,
        classifier=request.classifier,
        tolerance=request.tolerance,
        studies=_studies(reference),
        features=data.features,
        progress=lambda done: report(done, "Searching for a panel"),
    )
    return _saving(facts.TaskPanel(**vars(found), task=request.task, model=reference.task.model))


@_enough_patients()
def rules_of(reference: TaskReference, n_genes: int) -> Rules:
    rows = stratified_subsample(reference.y, _RULE_SAMPLES).tolist()
    data, task = reference.data.rows(rows), reference.task
    symbols = Counter(feature.symbol for feature in data.features)
    names = [
        (f"{one.symbol} ({one.name})" if symbols[one.symbol] > 1 else one.symbol) if one.symbol else one.name
        for one in data.features
    ]
    found = learn_rules(
        data.X,
        reference.y[rows],
        data.patients,
        studies=_studies(reference)[rows],
        genes=names,
        n_genes=n_genes,
        selector=task.definition.selector,
    )
    return replace(found, task=task.definition.id, rules=found.rules if task.model.reliable else ())


def _studies(reference: TaskReference) -> Labels:
    return np.asarray(reference.whole.studies)


def _reference(database: Database, task_id: str) -> TaskReference:
    with database.reading() as db:
        return TaskReference.load(db, task_id)


def _saving(analysis: facts.TaskComparison | facts.TaskPanel) -> Commit:
    def commit(db: Connection) -> list[str]:
        task = tasks.find(db, analysis.task)
        if not task or task.model != analysis.model:
            raise StaleInput
        tasks.put_analysis(db, analysis)
        graph.put(db, [analysis])
        return [analysis.task]

    return commit
