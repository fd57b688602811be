"""A task's classes: their tree, which have enough samples to be learned, and what to say of the others."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise

from analytics.models.tree import TOP_LEVEL, ClassTree
from app.errors import BadInput
from app.knowledge.names import listed
from app.storage.documents import Census, StoredTask, TaskDefinition, column_in
from ontology.clinical import class_terms
from ontology.diagnoses import DiagnosisTerm, implied

MIN_CLASS_SIZE = 3
MIN_CLASS_PATIENTS = 2  # with one, nothing of the class is left when that patient is tested
MAX_CLASSES = 300

# In the order in which they are preferred.
_STUDY_COLUMNS = ("study", "studyid", "dataset", "series", "gse", "cohort")
_BATCH_COLUMNS = ("batch", "batchid", "platform", "platformid")


def whole_tree(census: Census) -> ClassTree:
    return ClassTree({label: size.parent for label, size in census.classes.items()})


def learnable(census: Census) -> ClassTree:
    """The classes that have enough samples, and another to be told from."""
    return branching(whole_tree(census).holding(census.classes.keys() - _too_small(census).keys()))


def branching(tree: ClassTree) -> ClassTree:
    """Without each class that is its parent's only one. The classes below it move up."""
    kept = {label for classes in tree.levels().values() for label in classes}
    above = nearest(tree, kept)
    return replace(tree, parents={label: above[it] for label, it in tree.parents.items() if label in kept})


def nearest(tree: ClassTree, kept: Collection[str]) -> dict[str, str]:
    """What each class counts as: itself if it is kept, else the finest kept one above it, else ""."""
    found = {TOP_LEVEL: ""}
    for label, parent in tree.parents.items():
        found[label] = label if label in kept else found[parent]
    return found


def counted_as(census: Census, tree: ClassTree) -> dict[str, str]:
    """The classes that the tree lacks, and whose samples count as a wider class that it has."""
    above = nearest(whole_tree(census), tree.parents)
    return {label: wider for label, wider in above.items() if wider not in ("", label)}


def check_tree(census: Census, paths: Iterable[Sequence[str]]) -> None:
    tree = whole_tree(census)
    for path in sorted({tuple(dict.fromkeys(path)) for path in paths}):
        for parent, label in pairwise(path):
            if parent not in tree.path(label):
                raise BadInput(
                    f"The class {label!r} lies under {parent!r} in some rows, and elsewhere in others. "
                    "Give it a name of its own under each, or list the label columns from widest to finest."
                )


def study_column(
    rows: Sequence[Mapping[str, str]], label_columns: Collection[str], cohorts: int = 1
) -> str | None:
    """A column that, by its name, divides the samples into studies or, in a single cohort, into batches.

    Several cohorts are studies already. Leaving out a batch would test a study on its own other batches.
    """
    names = {column for row in rows for column in row}.difference(label_columns)
    columns = {_plain(column): column for column in sorted(names)}
    for column in filter(None, map(columns.get, _STUDY_COLUMNS + _BATCH_COLUMNS * (cohorts == 1))):
        cells = [cell for row in rows if (cell := row.get(column_in(row, column)))]
        if 1 < len(set(cells)) <= len(cells) / MIN_CLASS_SIZE:
            return column
    return None


def matched(task: StoredTask, cells: Collection[str], aliases: Mapping[str, str]) -> dict[str, str]:
    """For each cell, the task's finest class that it spells or implies: "GBM" is a glioma.

    A diagnosis that is wider than the task's classes is no label, and any other cell stays as it is.
    """
    tree, written = task.parameters.tree, sorted(set(cells) - {""})
    by_name = {_plain(name): label for name, label in aliases.items()}
    by_name |= {_plain(name): label for label in tree.parents for name in (tree.name(label), label)}
    terms = {
        label: term
        for classes in tree.levels().values()
        for label, term in class_terms(classes, task.definition.id).items()
    }
    wider = implied(*(term.id for term in terms.values() if isinstance(term, DiagnosisTerm)))
    meant = {}
    for cell, term in class_terms(written).items():
        stated = implied(term.id) if isinstance(term, DiagnosisTerm) else {term.id}
        if fitting := [label for label, its in terms.items() if its.id in stated]:
            meant[cell] = max(fitting, key=lambda label: (terms[label] is term, len(tree.path(label))))
        elif term.id in wider:
            meant[cell] = ""
    return {"": ""} | {
        cell: cell if cell in tree.parents else by_name.get(_plain(cell), meant.get(cell, cell))
        for cell in written
    }


def _plain(name: str) -> str:
    return re.sub(r"[\s_.]|(?<=\w)-(?=\w)", "", name.casefold())


def _too_small(census: Census) -> dict[str, str]:
    return {
        label: f"it has {size.samples} of the {MIN_CLASS_SIZE} samples that a class needs"
        if size.samples < MIN_CLASS_SIZE
        else f"its samples are all one patient's, and a class needs {MIN_CLASS_PATIENTS} patients"
        for label, size in census.classes.items()
        if size.samples < MIN_CLASS_SIZE or size.patients < MIN_CLASS_PATIENTS
    }


def left_out(census: Census) -> dict[str, str]:
    """The reason for each class that is not learned, and what becomes of its samples."""
    tree, reasons = learnable(census), _too_small(census)
    if tree.parents:
        alone = "no other class of its level has enough samples"
        reasons = {label: reasons.get(label, alone) for label in census.classes if label not in tree.parents}
    wider = counted_as(census, tree)
    return {
        label: f"{reason}, so it counts as {wider[label]!r}" if label in wider else reason
        for label, reason in reasons.items()
    }


def usable(census: Census) -> set[str]:
    return census.classes.keys() - left_out(census).keys()


def notes(census: Census) -> list[str]:
    return [f"The class {label!r} is left out: {reason}." for label, reason in left_out(census).items()]


def shortage(census: Census) -> str | None:
    """Why no model can be fitted, if none can."""
    if learnable(census).parents:
        return None
    return (
        f"Fewer than two classes have {MIN_CLASS_SIZE} samples from at least {MIN_CLASS_PATIENTS} patients."
    )


def losses(task_id: str, before: Census, after: Census) -> list[str]:
    """What a task loses by going from one census to the other."""
    if shortage(after) and not shortage(before):
        return [f"That leaves {task_id} without a model, until two of its classes have enough samples again."]
    return [
        f"That leaves the class {label!r} out of {task_id}, until it has enough samples again."
        for label in sorted(usable(before) - usable(after))
    ]


def check_count(task: TaskDefinition, census: Census) -> None:
    if len(census.classes) > MAX_CLASSES:
        raise BadInput(
            f"The column {task.label_columns[-1]!r} holds {len(census.classes)} classes, and a task may have "
            f"{MAX_CLASSES}. Name a column of classes, not of ids or measurements."
        )


def check_new_task(task: TaskDefinition, census: Census) -> None:
    check_count(task, census)
    column = task.label_columns[-1]
    if len(census.classes) < 2:
        held = f"only the class {listed(census.classes)}" if census.classes else "no labels"
        raise BadInput(f"The column {column!r} holds {held}, and a task needs at least two classes.")
    if reason := shortage(census):
        raise BadInput(" ".join([f"The column {column!r} cannot make a task.", reason, *notes(census)[:3]]))
