"""A task's classes: their tree, which have enough samples to be learned, and what to say of the others."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence

import numpy as np

from analytics.models.tree import TOP_LEVEL, ClassTree
from analytics.types import Labels
from app.errors import BadInput
from app.knowledge.names import listed
from app.storage.documents import Census, StoredTask, TaskDefinition, column_in
from ontology.clinical import class_terms

MIN_CLASS_SIZE = 3
MIN_CLASS_PATIENTS = 2  # with one, nothing of the class is left when that patient is tested
MAX_CLASSES = 300

# In the order in which they are preferred.
_STUDY_COLUMNS = (
    "study",
    "studyid",
    "dataset",
    "series",
    "gse",
    "cohort",
    "batch",
    "batchid",
    "platform",
    "platformid",
)


def learnable(
    task: TaskDefinition,
    rows: Sequence[Mapping[str, str]],
    patients: Sequence[str],
    fewest: int = MIN_CLASS_PATIENTS,
) -> tuple[ClassTree, list[str]]:
    """The tree of the classes that have enough samples, and each row's finest label in it, or ""."""
    paths = list(map(task.path, rows))
    tree, members = _tree(paths), defaultdict[str, Counter[str]](Counter)
    paths = [tree.path(path[-1]) if path else () for path in paths]
    for path, patient in zip(paths, patients, strict=True):
        for step in path:
            members[step][patient] += 1
    enough = {label for label, its in members.items() if its.total() >= MIN_CLASS_SIZE and len(its) >= fewest}
    return tree.holding(enough), [next((step for step in path[::-1] if step in enough), "") for path in paths]


def _tree(paths: Sequence[Sequence[str]]) -> ClassTree:
    """A row may leave a wider column empty, or repeat its class in a finer one."""
    lineage: dict[str, tuple[str, ...]] = {TOP_LEVEL: ()}
    for path in sorted({tuple(dict.fromkeys(path)) for path in paths}, key=lambda path: (-len(path), path)):
        for parent, label in zip((TOP_LEVEL, *path), path, strict=False):
            above = lineage.setdefault(label, (*lineage[parent], label))[:-1]
            if parent and parent not in above:
                raise BadInput(
                    f"The class {label!r} lies under {parent!r} in some rows, and elsewhere in others. "
                    "Give it a name of its own under each, or list the label columns from widest to finest."
                )
    return ClassTree({path[-1]: (TOP_LEVEL, *path)[-2] for path in sorted(lineage.values()) if path})


def study_column(rows: Sequence[Mapping[str, str]], label_columns: Collection[str]) -> str | None:
    """A column that, by its name, divides the samples into studies, batches or platforms."""
    names = {column for row in rows for column in row}.difference(label_columns)
    columns = {_plain(column): column for column in sorted(names)}
    for column in filter(None, map(columns.get, _STUDY_COLUMNS)):
        cells = [cell for row in rows if (cell := row.get(column_in(row, column)))]
        if 1 < len(set(cells)) <= len(cells) / MIN_CLASS_SIZE:
            return column
    return None


def matched(task: StoredTask, cells: Sequence[str]) -> Labels:
    """Each cell as the task's class that it spells or means. Any other stays as it is."""
    tree, spellings = task.parameters.tree, task.definition.spellings
    written = sorted({spellings.get(cell, cell) for cell in cells} - {""})
    by_name = {_plain(name): label for label in tree.parents for name in (tree.name(label), label)}
    by_term = {
        term.id: label
        for classes in tree.levels().values()
        for label, term in class_terms(classes, task.definition.id).items()
    }
    meant = {cell: by_term.get(term.id) for cell, term in class_terms(written).items()}
    found = {
        cell: cell if cell in tree.parents else by_name.get(_plain(cell)) or meant.get(cell) or cell
        for cell in written
    }
    return np.array([found.get(spellings.get(cell, cell), "") for cell in cells])


def _plain(name: str) -> str:
    return re.sub(r"[\s_.]|(?<=\w)-(?=\w)", "", name.casefold())


def left_out(census: Census) -> dict[str, str]:
    """The reason for each class that is too small."""
    return {
        label: f"it has {size.samples} of the {MIN_CLASS_SIZE} samples that a class needs"
        if size.samples < MIN_CLASS_SIZE
        else f"its samples are all one patient's, and a class needs {MIN_CLASS_PATIENTS} patients"
        for label, size in census.classes.items()
        if size.samples < MIN_CLASS_SIZE or size.patients < MIN_CLASS_PATIENTS
    }


def usable(census: Census) -> set[str]:
    return census.classes.keys() - left_out(census).keys()


def notes(census: Census) -> list[str]:
    return [f"The class {label!r} is left out: {reason}." for label, reason in left_out(census).items()]


def shortage(census: Census) -> str | None:
    """Why no model can be fitted, if none can."""
    if len(usable(census)) >= 2:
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
