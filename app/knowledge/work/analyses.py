"""Measures other methods on a task: a comparison, the search for a minimal panel, or rules."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

from analytics.diagnosis.fitting import TooFewPatients
from analytics.evaluation.comparison import compare
from analytics.evaluation.folds import stratified_subsample
from analytics.evaluation.panel import minimal_panel
from analytics.evaluation.rules import learn_rules
from app.errors import BadInput
from app.jobs.work import Commit, Report, StaleInput
from app.knowledge import graph, views
from app.knowledge.reference import Reference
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
        raise BadInput(f"{error} Add samples of other patients.") from None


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
        progress=lambda done: report(done, "Comparing methods"),
    )
    scores = tuple(
        facts.MethodScore(
            classifier=one.classifier,
            selector=one.selector,
            accuracy=one.accuracy,
            balanced_accuracy=one.balanced_accuracy,
            interval=one.balanced_accuracy_interval,
            p_against_best=one.p_against_best,
        )
        for one in found.results
    )
    agreed = tuple(facts.AgreedGene(data.features[one.column], one.selectors) for one in found.agreed)
    return _saving(
        facts.Comparison(
            request.task, reference.task.model, found.protocol, scores, agreed, chance=found.chance
        )
    )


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
        progress=lambda done: report(done, "Searching for a panel"),
    )
    return _saving(
        facts.Panel(
            task=request.task,
            model=reference.task.model,
            protocol=found.protocol,
            selector=request.selector,
            features=tuple(data.features[column] for column in found.columns),
            balanced_accuracy=found.balanced_accuracy,
            interval=found.balanced_accuracy_interval,
            full_balanced_accuracy=found.full_balanced_accuracy,
            beats_chance=found.beats_chance,
            curve=tuple(
                facts.PanelPoint(point.size, point.balanced_accuracy, point.balanced_accuracy_interval)
                for point in found.curve
            ),
        )
    )


@_enough_patients()
def rules_of(reference: Reference, n_genes: int) -> views.Rules:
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
        genes=names,
        n_genes=n_genes,
        selector=task.definition.selector,
    )
    rules = found.rules if task.model.reliable else ()
    return views.Rules(
        task=task.definition.id,
        samples=len(rows),
        protocol=found.protocol,
        balanced_accuracy=found.balanced_accuracy,
        interval=found.balanced_accuracy_interval,
        rules=tuple(views.Rule(label=one.label, rule=str(one), samples=one.samples) for one in rules),
    )


def _reference(database: Database, task_id: str) -> Reference:
    with database.reading() as db:
        return Reference.load(db, task_id)


def _saving(analysis: facts.Comparison | facts.Panel) -> Commit:
    def commit(db: Connection) -> list[str]:
        task = tasks.find(db, analysis.task)
        if not task or task.model != analysis.model:
            raise StaleInput
        tasks.put_analysis(db, analysis)
        graph.put(db, [analysis])
        return [analysis.task]

    return commit
