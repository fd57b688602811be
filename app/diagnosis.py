"""Diagnoses samples under whatever names their platform gives to genes. It needs no data folder."""

import hashlib
import json
import zipfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache, lru_cache, partial
from typing import Literal

import numpy as np
from pydantic_core import to_json

from analytics.diagnosis.diagnoser import Diagnoser, ReferenceSource
from analytics.diagnosis.model import Parameters, TaskModel, algorithm_version
from analytics.diagnosis.model_file import read_model
from analytics.diagnosis.results import Diagnosis
from analytics.diagnosis.scope import Screen
from analytics.types import Matrix
from app.data.atlas import ATLAS, MODEL
from app.genes.catalogue import load_catalogue
from app.genes.maps import GeneMaps
from app.genes.matching import Matcher
from app.genes.platforms import obstacle, with_genes
from app.readers.batch import check_is_expression, read_batch
from app.readers.files import Source
from app.readers.limits import Limits
from app.readers.request import Expression
from app.settings import MEGABYTE, Settings

# Memory follows this many values, whatever the size of the file.
_BATCH_VALUES = 4_000_000
# A targeted assay, such as NanoString's, has at most this many probes, and must share this many genes.
_PANEL_FEATURES, _FEWEST_OF_A_PANEL, _PANELS_KEPT = 1000, 10, 4


class AnyPlatformDiagnoser:
    """A task's model behind the matching of genes, within the scope that the atlas sees."""

    def __init__(self, model: TaskModel, source: ReferenceSource | None = None) -> None:
        self.model, self.features = model, tuple(feature.name for feature in model.features)
        self.align = Matcher(self.features, load_catalogue()).align
        self._diagnoser = Diagnoser.of(model, source)
        refits = source is not None and not model.is_atlas
        self._on_panel = lru_cache(_PANELS_KEPT)(partial(_on_panel, model, source)) if refits else None

    def diagnose(self, expression: Expression) -> list[Diagnosis]:
        """Each platform of a batch by itself, so that a sample's answer is the same as alone."""
        diagnoses: list[Diagnosis] = []
        for part in expression.by_platform():
            check_is_expression(part, self.features, load_catalogue().resolve)
            diagnoses += self.diagnose_values(part.features, part.values)
        return diagnoses

    def diagnose_values(self, features: Sequence[str], values: Matrix) -> list[Diagnosis]:
        diagnoses: list[Diagnosis] = []
        # Too few genes are too few whatever their values, so a narrow file is not widened row after row.
        too_few: dict[bytes, Diagnosis] = {}
        for batch in self._batches(values):
            gaps = [row.tobytes() for row in np.packbits(np.isnan(batch), axis=1)]
            if too_few.keys() >= set(gaps):
                found = [too_few[one] for one in gaps]
            else:
                found = self._diagnose_batch(features, batch)
                too_few |= {
                    key: one
                    for key, one in zip(gaps, found, strict=True)
                    if one.refusal == "coverage" and not one.duplicate_of
                }
            diagnoses += found
        if reason := obstacle(features, self.features):
            return [
                Diagnosis(classes=one.classes, coverage=one.coverage, reason=reason, refusal=_refusal(one))
                for one in diagnoses
            ]
        return diagnoses

    def screen(self, features: Sequence[str], values: Matrix) -> list[Screen]:
        return [
            one
            for batch in self._batches(values)
            for one in self._diagnoser.screen(self.align(features, batch))
        ]

    def _diagnose_batch(self, features: Sequence[str], batch: Matrix) -> list[Diagnosis]:
        screens = () if self.model.is_atlas else atlas().screen(features, batch)
        found = self._diagnoser.diagnose(aligned := self.align(features, batch), screens)
        if self._on_panel and len(features) <= _PANEL_FEATURES:
            return [self._by_panel(self._on_panel, *one) for one in zip(found, aligned, strict=True)]
        return found

    def _batches(self, values: Matrix) -> Iterator[Matrix]:
        height = _BATCH_VALUES // len(self.features) + 1
        return (values[start : start + height] for start in range(0, len(values), height))

    def _by_panel(
        self, on_panel: Callable[[bytes], tuple[Diagnoser, str]], found: Diagnosis, values: Matrix
    ) -> Diagnosis:
        measured = ~np.isnan(values)
        if found.refusal != "coverage" or measured.sum() < _FEWEST_OF_A_PANEL:
            return found
        diagnoser, note = on_panel(measured.tobytes())
        (again,) = diagnoser.diagnose(values[None, measured])
        if again.refusal == "chance":
            return replace(
                found, reason=f"{found.reason} Refitted on those genes alone, the task did not beat chance."
            )
        return replace(again, notes=(note,))


@cache
def atlas() -> AnyPlatformDiagnoser:
    """The shipped model."""
    return AnyPlatformDiagnoser(read_model(MODEL.read_bytes()))


def diagnose_with_atlas(expression: Expression) -> list[Diagnosis]:
    """What a knowledge base answers for the task `cns`, until the atlas's samples are fetched into it."""
    version = _atlas_version()

    def named(level: Diagnosis, sample: str) -> Diagnosis:
        lower = tuple(named(one, sample) for one in level.subtasks)
        return replace(level, sample=sample, task=ATLAS, model_version=version, subtasks=lower)

    return list(map(named, atlas().diagnose(expression), expression.samples, strict=True))


@cache
def _atlas_version() -> str:
    with zipfile.ZipFile(MODEL) as archive:
        return model_version(json.loads(archive.read("task.json"))["data_digest"], atlas().model.parameters)


def read_samples(
    sources: Source | Sequence[Source],
    settings: Settings,
    names: Sequence[str] = (),
    maps: GeneMaps | None = None,
) -> Expression:
    """Files, folders and zips of samples to diagnose. `names` are one for each sample, or OLD=NEW."""
    batch = read_batch(
        sources,
        names=names,
        limits=diagnosis_limits(settings),
        dtype=np.float64,
        is_gene=load_catalogue().is_gene,
    )
    # A diagnosis stores no note, so these may name samples.
    return with_genes(replace(batch, notes=batch.named_notes), maps or GeneMaps(settings.data_dir))


def diagnosis_limits(settings: Settings) -> Limits:
    return Limits(settings.max_unpacked_mb * MEGABYTE, settings.max_diagnosis_cells)


@cache
def algorithm() -> str:
    """Every task's answers depend on the code, and through its scope on the atlas."""
    return hashlib.sha256(algorithm_version().encode() + MODEL.read_bytes()).hexdigest()[:12]


def model_version(data_digest: str, parameters: Parameters) -> str:
    return hashlib.sha256(to_json([data_digest, parameters, algorithm()])).hexdigest()[:12]


def _refusal(diagnosis: Diagnosis) -> Literal["coverage", "inapplicable"]:
    return "coverage" if diagnosis.refusal == "coverage" else "inapplicable"


def _on_panel(model: TaskModel, source: ReferenceSource | None, measured: bytes) -> tuple[Diagnoser, str]:
    """The task fitted and evaluated anew, with its reference ranked on just these genes."""
    from analytics.diagnosis.fitting import fit_task  # loads scikit-learn

    assert source
    whole, columns = source.whole(), np.flatnonzero(np.frombuffer(measured, bool))
    fit = fit_task(
        whole.X[:, columns],
        whole.y,
        whole.groups,
        studies=whole.studies,
        cohorts=whole.cohorts,
        tree=model.parameters.tree,
        features=[model.features[column] for column in columns.tolist()],
        samples=model.samples,
    )
    return Diagnoser.of(fit.model), (
        f"The task was refitted on this panel's {len(columns)} genes. Out of fold, its balanced accuracy "
        "on them is "
        f"{fit.evaluation.balanced_accuracy:.0%}. So few genes cannot show that a sample is of another "
        "tissue."
    )
