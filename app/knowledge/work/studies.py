"""Installs the published studies: Pomeroy's as bundled or in full, and Northcott's."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from app.data import bundled, downloads
from app.data.bundled import StudyCohort
from app.jobs.work import Commit, Report
from app.knowledge import builtin, graph, training
from app.knowledge.builtin import NORTHCOTT, POMEROY
from app.knowledge.measurements import Measurements
from app.knowledge.names import published_sample_id
from app.knowledge.work.cohorts import add
from app.settings import Settings
from app.storage import cohorts, profiles, samples, tasks
from app.storage.cohorts import StoredCohort
from app.storage.database import Connection, Database
from app.storage.documents import TaskDefinition

TUMOUR_TYPE, HISTOLOGY, OUTCOME, SUBGROUP = map(builtin.definition, builtin.TASKS)


def install_bundled(database: Database) -> None:
    a, b = bundled.pomeroy_a(), bundled.pomeroy_b()
    commit = _pomeroy([(a, [TUMOUR_TYPE]), (b, [HISTOLOGY, OUTCOME])], lambda fraction, step: None)
    clinical = bundled.pomeroy_clinical()
    with database.changing() as db:
        for name, attributes in clinical.items():
            samples.add(db, published_sample_id(POMEROY, name), POMEROY, name, attributes)
        commit(db)
        graph.put_samples(db, (published_sample_id(POMEROY, name) for name in clinical))


def fetch_pomeroy(folder: Path | None, database: Database, settings: Settings, report: Report) -> Commit:
    report(0, "Fetching the files")
    a, c = downloads.fetch_pomeroy(folder, settings.mirror)
    with database.reading() as db:
        asked = {task_id: task.definition for task_id, task in tasks.every(db).items()}
    return _pomeroy([(a, [asked[TUMOUR_TYPE.id]]), (c, [asked[OUTCOME.id]])], report)


def fetch_northcott(folder: Path | None, database: Database, settings: Settings, report: Report) -> Commit:
    with database.reading() as db:
        if NORTHCOTT in cohorts.every(db):
            return lambda db: [SUBGROUP.id]
    report(0, "Fetching the file")
    expression = downloads.fetch_northcott(folder, settings.mirror)
    attributes = {
        sample: {**builtin.STUDY_ATTRIBUTES[NORTHCOTT], **expression.attributes.get(sample, {})}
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


def _pomeroy(plan: Sequence[tuple[StudyCohort, Sequence[TaskDefinition]]], report: Report) -> Commit:
    """Pomeroy's cohorts share their samples, and a fetched cohort takes the place of a bundled one."""
    clinical = bundled.pomeroy_clinical()
    measured = [_measurements(cohort, clinical) for cohort, _ in plan]
    trained = training.train_each(
        [
            (data, definition, _labels(data, definition))
            for data, (_, definitions) in zip(measured, plan, strict=True)
            for definition in definitions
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


def _labels(data: Measurements, definition: TaskDefinition) -> dict[str, str]:
    return {
        id_: builtin.TASKS[definition.id].spellings.get(label, label)
        for id_, attributes in zip(data.ids, data.attributes, strict=True)
        if (label := attributes.get(definition.label_column))
    }
