"""Turns diagnoses as they are stored into diagnoses as users see them."""

from collections.abc import Iterable, Mapping

from app.knowledge import views
from app.storage import samples
from app.storage.database import Connection
from app.storage.documents import StoredDiagnosis, StoredTask


class Presenter:
    """Looks up all the neighbours at once. One that has been deleted is simply not found."""

    def __init__(
        self, db: Connection, diagnoses: Iterable[StoredDiagnosis], tasks: Mapping[str, StoredTask]
    ) -> None:
        mentioned = {id_ for one in diagnoses for id_ in (*one.neighbours, one.duplicate_of) if id_}
        self._samples, self._tasks = samples.with_ids(db, mentioned), tasks

    def __call__(
        self, diagnosis: StoredDiagnosis, name: str, sample_id: str | None = None
    ) -> views.Diagnosis:
        prediction, model = diagnosis.prediction, diagnosis.prediction.model
        current = self._tasks.get(model.task)
        twin = self._samples.get(diagnosis.duplicate_of or "")
        # A task no better than a coin toss says nothing about anyone, not even about its reference.
        speaks = model.reliable
        return views.Diagnosis(
            id=sample_id,
            sample=name,
            task=model.task,
            best=prediction.best if speaks else None,
            call=prediction.call,
            reason=prediction.reason,
            refusal=diagnosis.refusal,
            probabilities=prediction.probabilities if speaks else {},
            classes=model.classes,
            important_genes=tuple(map(views.ImportantGene.of, prediction.important_genes if speaks else ())),
            genes_against=tuple(map(views.ImportantGene.of, diagnosis.genes_against if speaks else ())),
            neighbours=tuple(
                views.Neighbour(
                    id=id_,
                    sample=one.name,
                    label=one.labels.get(model.task),
                    attributes=one.attributes,
                    distance=distance,
                )
                for id_, distance in diagnosis.neighbours.items()
                if speaks and (one := self._samples.get(id_))
            ),
            coverage=diagnosis.coverage,
            duplicate_of=twin
            and views.ReferenceSample(
                id=twin.id, sample=twin.name, label=twin.labels.get(model.task), attributes=twin.attributes
            ),
            model_version=model.version,
            stale=not current or current.model.version != model.version,
        )
