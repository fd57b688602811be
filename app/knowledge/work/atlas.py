"""The atlas: fitted from its published studies, installed from the shipped model, and fetched as cohorts."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from analytics.diagnosis.checks import Checks, Marker
from analytics.diagnosis.fitting import TaskFit
from analytics.models.centroid import CentroidModel
from app.data.atlas import MODEL
from app.data.atlas.cohorts import AtlasCohort, atlas_cohorts, atlas_files
from app.data.atlas.reference import atlas_tree, tissue_profiles
from app.genes.catalogue import load_catalogue
from app.jobs.work import Commit, Report
from app.knowledge import builtin, graph, models, sharing, training
from app.knowledge.builtin import ATLAS, ATLAS_PREFIX
from app.knowledge.measurements import Measurements
from app.knowledge.names import published_sample_id
from app.knowledge.reference import TaskReference
from app.settings import Settings
from app.storage import cohorts, definitions, profiles, samples, tasks
from app.storage.cohorts import StoredCohort
from app.storage.database import Connection, Database
from app.storage.documents import TaskDefinition
from ontology.diagnoses import established_markers

_AUTOSOMES = {f"{number}{arm}" for number in range(1, 23) for arm in "pq"}


@dataclass(frozen=True)
class AtlasFit:
    reference: TaskReference
    fit: TaskFit


def fit_atlas(read: Sequence[AtlasCohort], report: Report) -> AtlasFit:
    """As any task of several cohorts is fitted, but against the profiles of other tissues too."""
    parts = list(map(_measurements, read))
    data, definition = Measurements.join(parts), _definition([one.cohorts[0].id for one in parts])
    labels = [definition.label(cells) or "" for cells in data.attributes]
    reference, fit = training.fit_reference(
        definition,
        data,
        labels,
        atlas_tree(),
        lambda done: report(done, "Leaving out each study"),
        profiles=tissue_profiles(data.features),
    )
    return AtlasFit(reference, replace(fit, model=replace(fit.model, checks=_checks(reference, fit))))


def atlas_file(fitted: AtlasFit) -> bytes:
    return sharing.model_file(
        fitted.reference.task, fitted.fit.model, training.findings_of(fitted.reference, fitted.fit)
    )


def fetch_atlas(folder: Path | None, database: Database, settings: Settings, report: Report) -> Commit:
    with database.reading() as db:
        if _is_up_to_date(db):
            return lambda db: [ATLAS]

    def step(start: float, end: float) -> Report:
        return lambda done, what: report(start + done * (end - start), what)

    files = atlas_files(settings.data_dir / "downloads", folder, settings.mirror, step(0, 0.2))
    read = list(atlas_cohorts(files, step(0.2, 0.35)))
    fitted = fit_atlas(read, step(0.35, 0.7))
    report(0.7, "Finding each class's survival and networks")
    trained = _as_shipped(fitted)
    report(0.9, "Saving")

    def commit(db: Connection) -> list[str]:
        stored = samples.ids(db)
        for one, data in ((one, _measurements(one)) for one in read):
            if (cohort := data.cohorts[0]).id in cohorts.every(db):
                continue
            profiles.add_platform(db, one.expression.features)
            cohorts.put(db, cohort)
            for id_, name, cells in zip(data.ids, one.expression.samples, data.attributes, strict=True):
                if id_ not in stored:
                    samples.add(db, id_, cohort.study, name, cells)
            stored.update(data.ids)
            profiles.add(db, data.ids, cohort.id, cohort.platform, one.expression.values)
            graph.put_changed_cohort(db, cohort.id)
        definitions.put(db, trained.task.definition)
        return training.save(db, [trained])

    return commit


def _is_up_to_date(db: Connection) -> bool:
    """A new release brings another model, but only a fetch renews the samples' own diagnoses."""
    model = tasks.get(db, ATLAS).model
    if not model.reference or definitions.states(db)[ATLAS].outdated:
        return False
    return any(one.model == model for one in tasks.diagnoses_of(db, cohorts.members(db, model.cohort)[0]))


def _as_shipped(fitted: AtlasFit) -> training.Trained:
    """The shipped model, genes and version, so that no call changes; with the samples, and what they add."""
    shipped, model, findings = sharing.read_shared(MODEL.read_bytes(), ATLAS)
    own, data = fitted.reference.task, fitted.reference.data
    task = replace(
        shipped,
        definition=own.definition,
        model=replace(shipped.model, cohort=own.model.cohort, cohorts=own.model.cohorts),
    )
    found = training.findings_of(fitted.reference, fitted.fit)
    findings = replace(found, discriminant_genes=findings.discriminant_genes, enrichment=findings.enrichment)
    return training.Trained(
        task,
        models.with_samples(model, data),
        findings,
        dict(zip(data.ids, fitted.fit.diagnoses, strict=True)),
    )


def _definition(cohort_ids: Sequence[str]) -> TaskDefinition:
    declared = builtin.TASKS[ATLAS]
    return TaskDefinition(ATLAS, declared.title, tuple(cohort_ids), declared.labels)


def _measurements(read: AtlasCohort) -> Measurements:
    expression, study = read.expression, ATLAS_PREFIX + read.study
    platform, source = profiles.platform_id(expression.features), f"{read.citation}; {read.platform}"
    cohort = StoredCohort(ATLAS_PREFIX + read.id, study, platform, source, True, "patient")
    rows = {published_sample_id(study, name): expression.attributes[name] for name in expression.samples}
    return Measurements.of(cohort, rows, expression.features, expression.values)


def _checks(reference: TaskReference, fit: TaskFit) -> Checks:
    model, catalogue = fit.model, load_catalogue()
    means = model.classifier
    assert isinstance(means, CentroidModel)
    assert model.known is not None
    column_of = {feature.gene: column for column, feature in enumerate(model.features)}
    markers = tuple(
        Marker.measure(
            label,
            gene.symbol or gene.name,
            column_of[gene.gene],
            direction,
            means,
            model.known,
            reference.labels,
        )
        for label in means.tree.parents
        for gene, direction in established_markers(label)
        if gene.gene in column_of
    )
    arms = (feature.gene and catalogue.arm(feature.gene) for feature in model.features)
    return Checks(markers, tuple(arm if arm and arm in _AUTOSOMES else "" for arm in arms))
