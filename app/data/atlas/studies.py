"""The atlas's studies, and how many samples of each class they gave. This needs none of their files."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from app.data.tables import split_columns


@dataclass(frozen=True)
class AtlasStudy:
    """`labels` counts its samples by their finest class. One that two of its cohorts hold counts once."""

    id: str
    citations: tuple[str, ...]
    platforms: tuple[str, ...]
    labels: Counter[str]


@cache
def atlas_studies() -> tuple[AtlasStudy, ...]:
    cohorts, samples = (
        split_columns(Path(__file__).with_name(name).read_bytes()) for name in ("cohorts.tsv", "samples.tsv")
    )
    study_of = dict(zip(samples["file"], samples["study"], strict=True))
    labels: dict[str, dict[str, str]] = defaultdict(dict)
    for study, sample, label in zip(samples["study"], samples["sample"], samples["class"], strict=True):
        labels[study][sample] = label

    def of_cohorts(study: str, column: str) -> tuple[str, ...]:
        cells = zip(cohorts["file"], cohorts[column], strict=True)
        return tuple(dict.fromkeys(cell for file, cell in cells if study_of[file] == study))

    return tuple(
        AtlasStudy(study, of_cohorts(study, "citation"), of_cohorts(study, "platform"), Counter(its.values()))
        for study, its in labels.items()
    )
