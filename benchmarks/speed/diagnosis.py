"""Diagnosis by REST, by command and in Python, beside pandas reading the same file."""

import io
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import h5py
import numpy as np
import pandas as pd
import rdata

import cnskb
from app.genes.catalogue import load_catalogue
from app.genes.map_files import published_map
from app.genes.maps import GeneMaps
from benchmarks.cohorts import data_folder
from benchmarks.speed import subjects
from benchmarks.speed.timing import COMPARED, Client, as_file, beside, costs, processor_times, settle, shown
from benchmarks.table import Table, count
from tests.running import COMMAND, Server, environment

_PANDAS = "import sys, pandas; pandas.read_csv(sys.argv[1], sep='\\t', index_col=0)"
_COHORTS = ("gbm_sturm2012", "atrt_johann2016", "pa_lambert2013")
_FILES = ("symbols.tsv", "probes.tsv", "salmon", "matrix.h5ad", "frame.rds")


def beside_pandas() -> Iterator[Table]:
    installed, atlas, rows, peaks = subjects.installed(), subjects.atlas(), [], []
    content = installed.file("outsider")
    for subject in (installed, atlas):
        with Server(subject.folder) as server:
            diagnose = partial(Client(server), "/api/diagnose", as_file(content))
            diagnose()
            settle(server)
            read = lambda: pd.read_csv(io.BytesIO(content), sep="\t", index_col=0)  # noqa: E731
            times = processor_times(diagnose, read, repeats=30)
        rows.append(beside(f"One sample by REST: {subject.name.lower()}", *times))
    with TemporaryDirectory() as scratch:
        file, new = Path(scratch, "samples.tsv"), Path(scratch, "new")
        for samples, state, folder in (
            (1, "new installation", new),
            (1, "as installed", installed.folder),
            (1, "atlas fetched", atlas.folder),
            (1000, "as installed", installed.folder),
        ):
            file.write_bytes(installed.file(*(f"S{number}" for number in range(samples))))
            commands = [*COMMAND, "diagnose", file], [sys.executable, "-c", _PANDAS, file]
            (ours, our_peak), (theirs, their_peak) = costs(commands, environment(folder))
            rows.append(beside(f"`cnskb diagnose` on {samples:,}: {state}", ours, theirs))
            peaks.append([rows[-1][0], f"{our_peak / 1e6:.0f}", f"{their_peak / 1e6:.0f}"])
    yield Table("Diagnosing 20,000 genes, beside pandas reading the file", COMPARED, rows)
    yield Table("Peak memory, MB", ["Work", "cnskb", "pandas"], peaks)


def formats() -> Iterator[Table]:
    """The same 100 samples as labs have them. Each gene is one probe, or is split over two transcripts."""
    platforms = data_folder() / "platforms"
    with TemporaryDirectory() as name:
        scratch = Path(name)
        maps, ids = GeneMaps(scratch / "data"), {}
        for kind, file in (("affymetrix", "GPL570_GPL16311"), ("transcripts", "grch38_tx2gene")):
            maps.fetched.put(kind, genes := published_map(platforms / f"{file}.rda"))
            ids[kind] = _ids_by_symbol(genes)
        values = _real_samples(100)
        values = values.loc[
            values.index.intersection(ids["affymetrix"].index).intersection(ids["transcripts"].index)
        ]

        values.to_csv(scratch / "symbols.tsv", sep="\t")
        values.rename(index=ids["affymetrix"].str[0].str.lower()).to_csv(scratch / "probes.tsv", sep="\t")
        rdata.write_rds(scratch / "frame.rds", values.set_axis(values.index.astype(object)))
        _write_anndata(scratch / "matrix.h5ad", values)
        _write_salmon(scratch / "salmon", values, ids["transcripts"])

        diagnose = partial(cnskb.diagnose, data_dir=maps.data_dir)
        expected, rows = diagnose(values), []
        for data in (values, *(scratch / one for one in _FILES)):
            found: list[pd.DataFrame] = []
            (seconds,) = processor_times(lambda data=data, found=found: found.append(diagnose(data)), laps=1)
            table = found[0].loc[expected.index]
            rows.append(
                [
                    data.name if isinstance(data, Path) else "A DataFrame",
                    shown(seconds),
                    count(table["path"] == expected["path"]),
                    f"{(table['probability'] - expected['probability']).abs().max():.4f}",
                ]
            )
    header = ["Input", "Time", "The same path", "Largest difference in probability"]
    yield Table(f"`cnskb.diagnose` on 100 samples of {len(values):,} genes", header, rows)


def _ids_by_symbol(genes: dict[str, str]) -> pd.Series:
    catalogue = load_catalogue()
    symbols = {id_: catalogue.name(found) for id_, gene in genes.items() if (found := catalogue.find(gene))}
    return pd.Series(list(symbols), list(symbols.values())).groupby(level=0).agg(list)


def _real_samples(size: int) -> pd.DataFrame:
    """Of three cohorts on one chip, unlogged."""
    files = (data_folder() / "cohorts" / one / "expression.tsv.gz" for one in _COHORTS)
    logged = pd.concat([pd.read_csv(file, sep="\t", index_col=0) for file in files], axis=1)
    return (2 ** logged.iloc[:, :size]).round().rename_axis("gene")


def _write_anndata(file: Path, values: pd.DataFrame) -> None:
    with h5py.File(file, "w") as root:
        root.attrs.update({"encoding-type": "anndata", "encoding-version": "0.1.0"})
        root["X"] = values.T.to_numpy()
        for side, names in (("obs", values.columns), ("var", values.index)):
            group = root.create_group(side)
            group.attrs.update(
                {"encoding-type": "dataframe", "_index": "_index", "column-order": np.empty(0)}
            )
            group.create_dataset("_index", data=list(names), dtype=h5py.string_dtype())


def _write_salmon(folder: Path, values: pd.DataFrame, transcripts: pd.Series) -> None:
    names = transcripts[values.index].str[:2].explode()
    shares = values.loc[names.index].div(names.groupby(level=0).transform("size").astype(int), axis=0)
    for sample, tpm in shares.items():
        (folder / sample).mkdir(parents=True)
        table = {
            "Name": names + ".1",
            "Length": 2000,
            "EffectiveLength": 1800,
            "TPM": tpm,
            "NumReads": 9 * tpm,
        }
        pd.DataFrame(table).to_csv(folder / sample / "quant.sf", sep="\t", index=False)
