"""Which of a task's classes have enough samples to be learned, and what to say of the others."""

from app.errors import BadInput
from app.knowledge.names import listed
from app.storage.documents import Census, TaskDefinition

MIN_CLASS_SIZE = 3
MIN_CLASS_PATIENTS = 2  # with one, nothing of the class is left when that patient is tested
MAX_CLASSES = 300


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
