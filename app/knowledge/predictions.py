"""Completes stored predictions with what is looked up and never stored: names, staleness and advice."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from analytics.diagnosis.results import Diagnosis, Neighbour
from app.knowledge import builtin
from app.storage import samples
from app.storage.database import Connection
from app.storage.documents import StoredTask
from ontology.facts import Prediction

_NO_TIE_BREAK = "Where there is no call, second opinions are often wrong too, even when they agree."


def shown(
    db: Connection, predictions: Sequence[tuple[Prediction, str, str | None]], tasks: Mapping[str, StoredTask]
) -> list[Diagnosis]:
    """Each comes with its sample's name and id. A neighbour that has been deleted is simply not found."""
    levels = [level for one, _, _ in predictions for level in one.diagnosis.levels()]
    known = samples.with_ids(
        db, {near.id for one in levels for near in (*one.neighbours, one.duplicate_of) if near}
    )

    def complete(level: Diagnosis, one: Prediction, name: str, id_: str | None) -> Diagnosis:
        task, current = one.model.task, tasks.get(one.model.task)

        def named(near: Neighbour | None) -> Neighbour | None:
            if not (near and (found := known.get(near.id))):
                return None
            return replace(near, sample=found.name, label=found.labels.get(task), attributes=found.attributes)

        if level.refusal == "chance" or not one.model.reliable:
            level = replace(
                level, best=None, probabilities={}, important_genes=(), genes_against=(), neighbours=()
            )
        hints = (builtin.TASKS[id_].hint for id_ in builtin.subtasks(task, level.call) if id_ not in tasks)
        return replace(
            level,
            id=id_,
            sample=name,
            task=task,
            neighbours=tuple(filter(None, map(named, level.neighbours))),
            duplicate_of=named(level.duplicate_of),
            model_version=one.model.version,
            stale=not current or current.model.version != one.model.version,
            subtasks=tuple(complete(lower, one, name, id_) for lower in level.subtasks),
            notes=(
                *level.notes,
                *filter(None, hints),
                *[_NO_TIE_BREAK] * bool(level.second_opinions and not level.call),
            ),
        )

    return [complete(one.diagnosis, one, name, id_) for one, name, id_ in predictions]
