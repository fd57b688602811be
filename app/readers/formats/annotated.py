"""AnnData and Bioconductor's containers, once they are in memory."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from app.errors import BadInput
from app.readers import headings
from app.readers.assembly import assemble
from app.readers.layout.features import named_values
from app.readers.request import Expression, Request
from app.readers.sources.anndata import MatrixSource, chosen_matrix
from app.readers.sources.frames import AnnotatedMatrix, FrameTable, is_unnamed, texts
from app.readers.words import share, spread, tidy

_MOST_NAMING_COLUMNS = 30


def from_anndata(data: Any) -> AnnotatedMatrix:
    """By its attributes alone, so that anndata need not be installed."""

    def source(matrix: Any, var: pd.DataFrame) -> MatrixSource:
        # In backed mode, a sparse matrix is still on disk.
        return lambda: (matrix.to_memory() if hasattr(matrix, "to_memory") else matrix, var)

    matrices = {"X": data.X} | {
        f"layers/{name}": one for name, one in getattr(data, "layers", {}).items() if name
    }
    sources = {name: source(matrix, data.var) for name, matrix in matrices.items() if matrix is not None}
    if (raw := getattr(data, "raw", None)) is not None:
        sources["raw/X"] = source(raw.X, raw.var)
    return chosen_matrix(sources, data.obs)


def read_annotated(matrix: AnnotatedMatrix, request: Request) -> Expression:
    shape = len(matrix.samples), len(matrix.features)
    if matrix.values.shape != shape or not all(shape):
        raise BadInput("its matrix is empty, or does not fit its names of samples and genes; write it again")
    request.limits.check_shape(*shape)
    if _genes(matrix.samples, request) > 0.5 + _genes(matrix.features, request) and shape[0] > shape[1]:
        matrix = replace(matrix, values=matrix.values.T, samples=matrix.features, features=matrix.samples)
        request.notes.add("The genes are on the side that is meant for samples, so the matrix was turned.")
    if matrix.note:
        request.notes.add(matrix.note)
    if hasattr(matrix.values, "toarray"):
        values = matrix.values.astype(request.dtype).toarray(order="C")
    else:
        values = np.array(matrix.values, request.dtype, order="C")
    table = FrameTable(matrix.features, request.limits)
    naming = [
        column
        for column, heading in enumerate(table.header)
        if headings.names_genes(heading) or not table.holds_numbers(column)
    ][:_MOST_NAMING_COLUMNS]
    if not naming:
        raise BadInput("it does not name its genes; give them as the names of its features")
    genes, values = named_values(table.header, {c: table.cells(c) for c in naming}, values, request)
    samples = matrix.samples
    attributes = {tidy(str(name)): texts(cells) for name, cells in samples.items()}
    return assemble(matrix.kind, _sample_names(samples, request), genes, values, request, attributes)


def _genes(side: pd.DataFrame, request: Request) -> float:
    return share(texts(side.index[spread(range(len(side)))]), request.is_feature)


def _sample_names(samples: pd.DataFrame, request: Request) -> list[str]:
    """AnnData numbers the samples that it was given no names for, and a column may then have them."""
    names = [tidy(name) for name in texts(samples.index)]
    if names != [str(row) for row in range(len(names))]:
        return names
    for heading, cells in samples.items():
        if headings.names_samples(str(heading)) and cells.is_unique and cells.notna().all():
            return [tidy(name) for name in texts(cells)]
    return request.unnamed_samples(len(names)) if is_unnamed(samples.index) else names
