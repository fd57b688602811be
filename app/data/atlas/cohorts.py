"""The atlas's published files as cohorts: the labelled samples, on genes, with their clinical data."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from app.data.atlas import clinical
from app.data.downloads import PINNED, Report, obtain_all, pinned, read_r
from app.genes.catalogue import load_catalogue
from app.genes.map_files import published_map
from app.genes.maps import id_keys
from app.genes.matching import Matcher
from app.readers.expression import Expression

FOLDER = Path(__file__).parent
CLASSES = FOLDER / "classes.tsv"
"""The tree: each `class` with its `parent`, `name` and `mondo` id."""

_PROBE_MAPS = {"brain_top1000.csv": "GPL570_GPL16311.rda", "GSE1297.rda": "GPL96.rda"}
_GLIOVIS_CLINICAL_COLUMNS = 8

Files = Mapping[str, Path]


@dataclass(frozen=True)
class AtlasCohort:
    """Each sample's attributes have `diagnosis` (its class), `published_label` and `patient`."""

    id: str
    study: str  # a patient's name means the same throughout a study
    citation: str
    platform: str
    expression: Expression  # its features are current symbols, one for each gene


def atlas_files(
    kept: Path | None,
    folder: Path | None = None,
    mirror: str | None = None,
    report: Report = lambda fraction, step: None,
) -> Files:
    """The studies' files and their probe maps, as `obtain_all` gets them."""
    files = [*pinned("atlas"), *(PINNED[name] for name in _PROBE_MAPS.values())]
    return obtain_all(files, kept, folder, mirror, report)


def atlas_cohorts(files: Files, report: Report = lambda fraction, step: None) -> Iterator[AtlasCohort]:
    cohorts, samples = _table("cohorts.tsv"), _table("samples.tsv")
    for done, (id_, file, platform, citation) in enumerate(cohorts.to_numpy()):
        report(done / len(cohorts), f"Reading {file}")
        labels = samples[samples["file"] == file].set_index("sample")
        names = tuple(labels.index)
        matrix, described = _read(file, files)
        attributes = {
            name: {"diagnosis": row["class"], "published_label": row["published"]}
            | {"patient": row["patient"] or name}
            | clinical.attributes(id_, row["published"], described.get(name, {}))
            for name, row in zip(names, labels.to_dict("records"), strict=True)
        }
        genes, values = _on_genes(matrix[list(names)])
        expression = Expression(names, genes, values, attributes, format="published study")
        yield AtlasCohort(id_, labels["study"].iloc[0], citation, platform, expression)


def _table(name: str) -> pd.DataFrame:
    return pd.read_csv(FOLDER / name, sep="\t", dtype=str, keep_default_na=False)


def _read(file: str, files: Files) -> tuple[pd.DataFrame, Mapping[str, clinical.Cells]]:
    """The file's features x samples, and what its source says of each sample."""
    path, described = files[file], pd.DataFrame()
    content = pd.read_csv(path, index_col=0) if path.suffix == ".csv" else read_r(path)
    match file:
        case "MBlastoma.rda":
            matrix = content["MB.xpr"].set_axis(content["MB.xpr_names"])
        case "Data3.RData" | "brawand.htseq.raw.rda":
            (matrix,) = content.values()
        case "brain.rda":
            matrix = content["brain"][0]
        case "TGCA_GBM_example.rds":
            matrix = content.set_index("gene")
        case "brain_top1000.csv":
            matrix = content.drop(columns="type").T
        case "GSE1297.rda":
            matrix = content["GSE1297"].assayData["exprs"].to_pandas()
        case "SE.rda":
            experiment, donors = content["SE"], content["SE"].colData
            matrix = pd.DataFrame(experiment.assays.data.listData[0].data, experiment.NAMES, donors.rownames)
            described = pd.DataFrame(donors.listData, donors.rownames).rename(columns={"age": "age_band"})
        case _ if "pbta" in file:
            matrix = content
            described = pd.read_csv(
                files["pbta.tsv"], sep="\t", dtype=str, index_col="Kids_First_Biospecimen_ID"
            ).reindex(matrix.columns)
        case _:
            table = content["expr"].set_index("Sample")
            matrix = table.iloc[:, _GLIOVIS_CLINICAL_COLUMNS - 1 :].T
            described = content["pData"].set_index("Sample")
    if file in _PROBE_MAPS:
        genes = published_map(files[_PROBE_MAPS[file]])
        matrix = matrix.set_axis([genes.get(probe, "") for probe in id_keys(matrix.index.tolist())])
    cells = {
        str(sample): {str(column): str(cell).strip() for column, cell in row.items() if pd.notna(cell)}
        for sample, row in described.to_dict("index").items()
    }
    return matrix.rename(columns=str), cells


def _on_genes(matrix: pd.DataFrame) -> tuple[tuple[str, ...], np.typing.NDArray[np.float32]]:
    """A gene takes its value as it does in a sample to diagnose. Features with no gene are left out."""
    catalogue, features = load_catalogue(), tuple(map(str, matrix.index))
    genes = tuple(sorted(map(catalogue.name, set(filter(None, catalogue.resolve(features))))))
    values = np.ascontiguousarray(matrix.to_numpy(np.float32).T)
    return genes, Matcher(genes, catalogue).align(features, values).astype(np.float32, copy=False)
