"""Makes a task's shareable model, in which every group of patients has five members or more.

A model of class means is shared as it stands if it meets that rule. Any other is fitted anew on class means.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace

import numpy as np

from analytics.diagnosis.model import CENTROIDS, TaskModel
from analytics.diagnosis.validation import validate
from analytics.evaluation.performance import Validation
from analytics.findings import CONTRASTS, DiscriminantGene, Findings
from analytics.models.centroid_fit import FEWEST_PATIENTS
from analytics.models.tree import ClassTree
from analytics.preprocessing.folds import stratified_subsample
from analytics.registry import DEFAULT_SELECTOR
from analytics.types import Indices, Labels
from app.diagnosis import AnyPlatformDiagnoser
from app.errors import Conflict
from app.knowledge import builtin, classes, models, sharing, training
from app.knowledge.measurements import Measurements
from app.knowledge.reference import TaskReference, reference_labels
from app.knowledge.work.validation import observed, scored
from app.storage import cohorts, definitions, profiles, samples, tasks
from app.storage.database import Connection, Database
from app.storage.documents import StoredTask

# An export reads about this much of the reference, and of each validation's cohort, however large they are.
MOST_SAMPLES, MOST_VALUES = 1000, 20_000_000


def shareable_model(database: Database, task_id: str) -> bytes:
    if task_id in builtin.UNPROVEN:
        raise Conflict(f"The task {task_id!r} makes no calls, so it has no model to share.")
    with database.reading() as db:
        own, findings = tasks.get(db, task_id), tasks.findings(db, task_id)
        state = definitions.states(db)[task_id]
        if not own.model.reference or task_id == builtin.ATLAS:
            task, model = own, models.load(db, task_id)
        elif state.outdated:
            raise Conflict(f"The task {task_id!r} is outdated. Wait, or run `cnskb refit {task_id}`.")
        else:
            task, model, findings = _of_reference(db, own, findings)
            tree = task.parameters.tree
            task = replace(
                task,
                definition=replace(task.definition, spellings=classes.counted_as(state.census, tree)),
                left_out=tuple(label for label in state.census.classes if label not in tree.parents),
            )
        carried = [
            one if one.imported else _measured_again(database, db, own, task, model, one)
            for one in own.validations
        ]
    # A validation may have measured another model, but the classes that it supported are the same classes.
    parameters = models.supported(task, own.validations).parameters
    task = replace(task, parameters=parameters, validations=tuple(filter(None, carried)))
    return sharing.model_file(task, model, findings)


def _of_reference(
    db: Connection, task: StoredTask, findings: Findings
) -> tuple[StoredTask, TaskModel, Findings]:
    definition = task.definition
    reference = TaskReference.load(db, definition.id, _some_patients(db, task, reference_labels(db, task)))
    tree, labels = _in_groups(
        task.parameters.tree, reference.labels, reference.whole.groups, reference.whole.cohorts
    )
    if not tree.parents:
        raise Conflict(
            f"Fewer than two classes of {definition.id!r} have the {FEWEST_PATIENTS} patients that a shared "
            "class needs. Add samples, or merge classes."
        )
    if task.parameters.method == CENTROIDS and np.array_equal(labels, reference.labels):
        model = models.load(db, definition.id)
    else:
        rows = np.flatnonzero(labels != "").tolist()
        reference, fit = training.fit_reference(
            replace(definition, selector=DEFAULT_SELECTOR),
            reference.data.rows(rows),
            labels[rows].tolist(),
            tree,
            lambda done: None,
            shareable=True,
        )
        task, model, findings = reference.task, fit.model, training.findings_of(reference, fit)
    genes = tuple(_genes_of_groups(reference, findings.discriminant_genes))
    return task, model, replace(findings, discriminant_genes=genes)


def _some_patients(db: Connection, task: StoredTask, labels: Mapping[str, str]) -> list[str]:
    """One sample of a patient in each class and study, up to the limits, but never too few to share."""
    stored, found = cohorts.every(db), samples.with_ids(db, labels)
    cells, width = defaultdict[object, dict[str, str]](dict), 1
    for id_, label in labels.items():
        cohort, row = stored[found[id_].cohorts[0]], found[id_].attributes
        cell = cells[label, found[id_].cohorts, task.definition.study(row)]
        cell.setdefault(row.get(cohort.patient_column or "", id_), id_)
    for cohort_id in {id_ for sample in found.values() for id_ in sample.cohorts}:
        width = max(width, profiles.feature_counts(db, stored[cohort_id].platform)[0])
    ids = np.array([id_ for cell in cells.values() for id_ in cell.values()])
    codes = np.repeat(np.arange(len(cells)), list(map(len, cells.values())))
    size = max(min(MOST_SAMPLES, MOST_VALUES // width), 2 * FEWEST_PATIENTS * len(cells))
    chosen = set(ids[stratified_subsample(codes, size)].tolist())
    return [id_ for id_ in labels if id_ in chosen]


def _in_groups(
    tree: ClassTree, labels: Labels, patients: Indices, batches: Labels | None
) -> tuple[ClassTree, Labels]:
    """The classes that can be shared, and each sample's label among them, or "" if it is left out.

    A small batch is left out too, since it could be all that measures a gene.
    """
    while True:
        merged = _merged(tree, labels, patients)
        for batch in () if batches is None else np.unique(batches):
            if _is_small(patients[(batches == batch) & (merged != "")]):
                merged[batches == batch] = ""
        if np.array_equal(merged, labels):
            break
        labels = merged
    kept = classes.branching(tree.holding(labels.tolist()))
    counted_as = classes.nearest(tree, kept.parents)
    return kept, np.array([counted_as[label] for label in labels.tolist()])


def _merged(tree: ClassTree, labels: Labels, patients: Indices) -> Labels:
    """A label of few patients gives way to its parent. So does a partial one: subtraction shows it."""
    merged = labels.astype(object)
    for label in [*reversed(tree.parents), *set(labels.tolist()).difference(tree.parents)]:
        if _is_small(patients[merged == label]):
            merged[merged == label] = tree.parents.get(label, "")
    return merged.astype(str)


def _is_small(patients: Indices) -> bool:
    return 0 < len(np.unique(patients)) < FEWEST_PATIENTS


def _genes_of_groups(
    reference: TaskReference, genes: Collection[DiscriminantGene]
) -> Iterator[DiscriminantGene]:
    """A gene's figures come from the batches that can compare its class, which may hold little of it."""
    tree, whole = reference.task.parameters.tree, reference.whole
    column_of = {name: column for column, name in enumerate(reference.data.names)}
    batches = np.asarray(whole.cohorts)
    for gene in genes:
        parent = tree.parents[gene.label]
        codes, code = tree.codes(whole.y, parent), tree.children(parent).index(gene.label)
        measured = (codes >= 0) & ~np.isnan(whole.X[:, column_of[gene.feature]])
        sides = [measured & (codes == code), measured & (codes != code)]
        if gene.compared_within == "cohort":
            both = np.isin(batches, np.intersect1d(batches[sides[0]], batches[sides[1]]))
            groups = [side & both for side in sides]
        else:
            groups = [side & (batches == batch) for side in sides for batch in np.unique(batches[side])]
        if all(group.any() and not _is_small(whole.groups[group]) for group in groups):
            yield gene
        else:
            yield replace(gene, **dict.fromkeys((*CONTRASTS, "stability", "compared_within")))  # type: ignore[arg-type]


def _measured_again(
    database: Database,
    db: Connection,
    own: StoredTask,
    shared: StoredTask,
    model: TaskModel,
    validation: Validation,
) -> Validation | None:
    """With the shared model before any validation's support, and without the cohort's small classes."""
    members = samples.with_ids(db, cohorts.members(db, validation.cohort))
    found = observed(db, own, [sample.attributes for sample in members.values()], validation.label)
    label_of = {id_: label for id_, label in zip(members, found.tolist(), strict=True) if label}
    if not label_of:
        return None
    ids = _some_patients(db, own, label_of)
    data = Measurements.load(db, cohorts.every(db)[validation.cohort], ids)
    patients, is_held = scored(database, db, own, data)[1:]
    tree = shared.parameters.tree
    counted_as = classes.nearest(own.parameters.tree, tree.parents)
    labels = np.array([counted_as.get(label_of[id_]) or label_of[id_] for id_ in ids])
    labels = _merged(tree, np.where(is_held, "", labels), patients)
    if not np.isin(labels, list(tree.parents)).any():
        return None
    rows = np.flatnonzero(labels != "")
    unsupported = replace(model.shareable(), parameters=models.supported(shared, ()).parameters)
    diagnoses = AnyPlatformDiagnoser(unsupported).diagnose_values(data.names, data.X[rows])
    protocol = (
        f"The shared model, on the cohort {validation.cohort} of the installation that made it, without the "
        f"classes of under {FEWEST_PATIENTS} patients. Nothing was learned from that cohort."
    )
    return replace(
        validation,
        evaluation=validate(diagnoses, labels[rows], patients[rows], tree, protocol)[0],
        supported=tuple(label for label in validation.supported if label in tree.parents),
        unknown_classes=tuple(sorted(set(labels[rows].tolist()) - tree.parents.keys())),
    )
