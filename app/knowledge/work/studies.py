"""Installs the published studies: Pomeroy's as bundled or in full, and Northcott's."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from app.data import bundled, downloads
from app.data.bundled import StudyCohort
from app.jobs.work import Commit, Report
from app.knowledge import published, rendering, training
from app.knowledge.measurements import Measurements
from app.knowledge.names import published_sample_id
from app.knowledge.published import HISTOLOGY, NORTHCOTT, OUTCOME, POMEROY, SUBGROUP, TUMOUR_TYPE
from app.knowledge.work.adding import add
from app.settings import Settings
from app.storage import cohorts, profiles, samples, tasks
from app.storage.cohorts import StoredCohort
from app.storage.database import Connection, Record
from app.storage.documents import Question


def install_bundled(record: Record) -> None:
    a, b = bundled.pomeroy_a(), bundled.pomeroy_b()
    commit = _pomeroy([(a, [TUMOUR_TYPE]), (b, [HISTOLOGY, OUTCOME])], lambda fraction, step: None)
    clinical = bundled.pomeroy_clinical()
    with record.changing() as db:
        for name, attributes in clinical.items():
            samples.add(db, published_sample_id(POMEROY, name), POMEROY, name, attributes)
        commit(db)
        rendering.put_samples(db, (published_sample_id(POMEROY, name) for name in clinical))


def fetch_pomeroy(folder: Path | None, record: Record, settings: Settings, report: Report) -> Commit:
    report(0, "Fetching the files")
    a, c = downloads.fetch_pomeroy(folder, settings.mirror)
    with record.reading() as db:
        asked = {task_id: task.question for task_id, task in tasks.every(db).items()}
    return _pomeroy([(a, [asked[TUMOUR_TYPE.id]]), (c, [asked[OUTCOME.id]])], report)


def fetch_northcott(folder: Path | None, record: Record, settings: Settings, report: Report) -> Commit:
    with record.reading() as db:
        if NORTHCOTT in cohorts.every(db):
            return lambda db: [SUBGROUP.id]
    report(0, "Fetching the file")
    expression = downloads.fetch_northcott(folder, settings.mirror)
    attributes = {
        sample: {"tumour_type": published.MEDULLOBLASTOMA, **expression.attributes.get(sample, {})}
        for sample in expression.samples
    }
    source = "Northcott et al. (2011), GEO series GSE21140"
    return add(
        NORTHCOTT,
        replace(expression, attributes=attributes),
        [SUBGROUP],
        report,
        source=source,
        published=True,
    )


FETCHERS = {POMEROY: fetch_pomeroy, NORTHCOTT: fetch_northcott}


def _pomeroy(plan: Sequence[tuple[StudyCohort, Sequence[Question]]], report: Report) -> Commit:
    """Pomeroy's cohorts share their samples, and a fetched cohort takes the place of a bundled one."""
    clinical = bundled.pomeroy_clinical()
    measured = [_measurements(cohort, clinical) for cohort, _ in plan]
    trained = training.train_each(
        [
            (data, question, _labels(data, question))
            for data, (_, questions) in zip(measured, plan, strict=True)
            for question in questions
        ],
        report,
    )

    def commit(db: Connection) -> list[str]:
        for data, (cohort, _) in zip(measured, plan, strict=True):
            platform = profiles.add_platform(db, cohort.features)
            cohorts.put(db, replace(data.cohort, digest=data.digest()))
            profiles.clear(db, cohort.id)
            profiles.add(db, data.ids, cohort.id, platform, cohort.values)
        profiles.drop_unused_platforms(db)
        return training.save(db, trained)

    return commit


def _measurements(cohort: StudyCohort, clinical: Mapping[str, dict[str, str]]) -> Measurements:
    platform = profiles.platform_id(cohort.features)
    stored = StoredCohort(
        cohort.id, POMEROY, platform, cohort.source, True, None, [], "", cohorts.new_revision()
    )
    attributes = {published_sample_id(POMEROY, name): clinical[name] for name in cohort.samples}
    return Measurements.of(stored, attributes, cohort.features, cohort.values)


def _labels(data: Measurements, question: Question) -> dict[str, str]:
    return {
        id_: published.CLASS_OF_DIAGNOSIS.get(label, label)
        for id_, attributes in zip(data.ids, data.attributes, strict=True)
        if (label := attributes.get(question.label_column))
    }
