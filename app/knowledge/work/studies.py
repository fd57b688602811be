"""Installs the published studies: Pomeroy's as bundled or in full, and Northcott's."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from app.data import bundled, downloads
from app.data.bundled import StudyCohort
from app.genes.map_files import fetch_maps
from app.genes.maps import GeneMaps
from app.genes.platforms import probes_with_genes
from app.jobs.work import Commit, Report, StaleInput
from app.knowledge import builtin, graph, training
from app.knowledge.builtin import NORTHCOTT, POMEROY
from app.knowledge.measurements import Measurements
from app.knowledge.names import published_sample_id
from app.knowledge.probes import map_stored_probes
from app.knowledge.work.atlas import fetch_atlas
from app.knowledge.work.cohorts import add
from app.settings import Settings
from app.storage import cohorts, definitions, profiles, samples, tasks
from app.storage.cohorts import StoredCohort
from app.storage.database import Connection, Database
from app.storage.documents import TaskDefinition


def install_bundled(database: Database) -> None:
    both = [bundled.pomeroy_a(), bundled.pomeroy_b()]
    commit = _pomeroy(both, builtin.definitions(POMEROY), lambda fraction, step: None)
    clinical = bundled.pomeroy_clinical()
    with database.changing() as db:
        for name, attributes in clinical.items():
            samples.add(db, published_sample_id(POMEROY, name), POMEROY, name, attributes)
        commit(db)
        graph.put_samples(db, (published_sample_id(POMEROY, name) for name in clinical))


def fetch_pomeroy(folder: Path | None, database: Database, settings: Settings, report: Report) -> Commit:
    report(0, "Fetching the files")
    fetched = [
        replace(cohort, features=probes_with_genes(cohort.features, GeneMaps(settings.data_dir)))
        for cohort in downloads.fetch_pomeroy(folder, settings.mirror)
    ]

    def affected(db: Connection) -> list[TaskDefinition]:
        """With the selectors that users chose for them."""
        present = definitions.every(db)
        return [
            replace(present[id_], cohorts=task.fetched_cohorts)
            for id_, task in builtin.TASKS.items()
            if task.study == POMEROY and task.fetched_cohorts
        ]

    with database.reading() as db:
        planned = affected(db)
    install = _pomeroy(fetched, planned, report)

    def commit(db: Connection) -> list[str]:
        if affected(db) != planned:
            raise StaleInput
        return install(db)

    return commit


def fetch_northcott(folder: Path | None, database: Database, settings: Settings, report: Report) -> Commit:
    declared = builtin.definitions(NORTHCOTT)
    with database.reading() as db:
        if NORTHCOTT in cohorts.every(db):
            return lambda db: [task.id for task in declared]
    report(0, "Fetching the file")
    expression = downloads.fetch_northcott(folder, settings.mirror)
    attributes = {
        sample: builtin.STUDY_ATTRIBUTES[NORTHCOTT] | expression.attributes.get(sample, {})
        for sample in expression.samples
    }
    source = "Northcott et al. (2011), GEO series GSE21140"
    return add(
        NORTHCOTT, replace(expression, attributes=attributes), declared, report, source=source, published=True
    )


def fetch_platforms(folder: Path | None, database: Database, settings: Settings, report: Report) -> Commit:
    maps = GeneMaps(settings.data_dir)
    fetch_maps(maps, settings.data_dir / "downloads", folder, settings.mirror, report)

    def commit(db: Connection) -> list[str]:
        map_stored_probes(db, maps)
        return []

    return commit


FETCHERS = {
    builtin.ATLAS_STUDY: fetch_atlas,
    builtin.PLATFORMS: fetch_platforms,
    POMEROY: fetch_pomeroy,
    NORTHCOTT: fetch_northcott,
}


def _pomeroy(read: Sequence[StudyCohort], planned: Sequence[TaskDefinition], report: Report) -> Commit:
    """Pomeroy's cohorts share their samples, and a fetched cohort takes the place of a bundled one."""
    clinical = bundled.pomeroy_clinical()
    data = {cohort.id: _measurements(cohort, clinical) for cohort in read}
    trained = training.train_new([(task, [data[id_] for id_ in task.cohorts]) for task in planned], report)

    def commit(db: Connection) -> list[str]:
        former = {id_ for task in planned for id_ in samples.touched_by(db, task.id)}
        for task in planned:
            tasks.remove_members_diagnoses(db, task.id)
        for cohort in read:
            platform = profiles.add_platform(db, cohort.features)
            cohorts.put(db, data[cohort.id].cohorts[0])
            profiles.clear(db, cohort.id)
            profiles.add(db, data[cohort.id].ids, cohort.id, platform, cohort.values)
            graph.put_changed_cohort(db, cohort.id)
        profiles.drop_unused_platforms(db)
        for task in planned:
            definitions.put(db, task)
        return training.save(db, trained, also=former)

    return commit


def _measurements(cohort: StudyCohort, clinical: Mapping[str, dict[str, str]]) -> Measurements:
    stored = StoredCohort(
        cohort.id, POMEROY, profiles.platform_id(cohort.features), cohort.source, True, None
    )
    attributes = {published_sample_id(POMEROY, name): clinical[name] for name in cohort.samples}
    return Measurements.of(stored, attributes, cohort.features, cohort.values)
