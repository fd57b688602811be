"""R's .rds and .RData files: the one matrix, data frame or Bioconductor container that holds the expression.

rdata parses them. Its own conversion fails on any object that holds code, so this takes only what it needs.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import IO, Any

import numpy as np
import pandas as pd
from rdata.parser import CharFlags, RObject, RObjectType, parse_data

from app.errors import BadInput
from app.readers import headings
from app.readers.limits import Limits
from app.readers.request import NotExpression
from app.readers.sources.frames import AnnotatedMatrix, is_unnamed
from app.readers.words import listed

_NUMBERS = (RObjectType.REAL, RObjectType.INT)
_VECTORS = (*_NUMBERS, RObjectType.STR, RObjectType.LGL)
_DEEPEST_LIST = 3
# Where Biobase and limma keep the values, beside their errors, calls and weights.
_MAIN = ("exprs", "E")


@dataclass(frozen=True)
class _Found:
    name: str
    content: pd.DataFrame | AnnotatedMatrix

    @property
    def size(self) -> int:
        """How many numbers it holds."""
        if isinstance(self.content, AnnotatedMatrix):
            return int(np.prod(self.content.values.shape))
        return len(self.content) * sum(kind.kind in "fiu" for kind in self.content.dtypes)

    @property
    def samples(self) -> tuple[object, ...]:
        content = self.content
        return tuple(content.samples.index if isinstance(content, AnnotatedMatrix) else content.columns)


def parse(file: IO[bytes], limits: Limits) -> pd.DataFrame | AnnotatedMatrix:
    data = file.read()
    root = parse_data(data, extension=".rda" if data.startswith(b"RD") else ".rds").object
    if "Seurat" in _classes(root):
        raise NotExpression("it is a Seurat object; save the matrix that AggregateExpression gives")
    if not (found := list(_tables("", root, limits, _DEEPEST_LIST))):
        raise NotExpression(
            "it holds no matrix, data frame, ExpressionSet or SummarizedExperiment; save one with saveRDS"
        )
    best = _best(found)
    if isinstance(best.content, AnnotatedMatrix):
        return best.content
    # A list or a workspace, such as edgeR's DGEList, may describe the matrix's columns and rows in frames.
    matrix = best.content
    note = f"Of several objects, {listed([best.name])} was read." if found[1:] and _rank(best.name) else ""
    matrix.attrs["note"] = note
    frames = [one.content for one in found if one is not best and isinstance(one.content, pd.DataFrame)]
    samples, genes = (
        next(
            (
                frame
                for frame in frames
                if frame.index.equals(names) and not frame.columns.equals(matrix.columns)
            ),
            None,
        )
        for names in (matrix.columns, matrix.index)
    )
    if samples is None or best.size < matrix.size or is_unnamed(matrix.index):
        return matrix
    values = matrix.to_numpy(float, na_value=np.nan).T
    return AnnotatedMatrix("R", values, samples, matrix.iloc[:, :0] if genes is None else genes, note)


def _best(found: list[_Found]) -> _Found:
    """The one with most numbers. Of rivals, such as tximport's `abundance` and `counts`, the best measure."""
    found = [one for one in found if not headings.describes_genes(one.name)] or found
    most = max(one.size for one in found)
    rivals = [one for one in found if 2 * one.size >= most]
    ranks = {position: rank for position, one in enumerate(rivals) if (rank := _rank(one.name))}
    best = [position for position, rank in ranks.items() if rank == min(ranks.values())]
    if len(rivals) > 1 and (len(best) != 1 or len({one.samples for one in rivals}) > 1):
        raise BadInput(
            f"several objects could be the matrix: {listed(one.name for one in rivals)}; "
            "save the one to read with saveRDS"
        )
    return rivals[best[0] if best else 0]


def _rank(name: str) -> headings.Rank | None:
    found = headings.measure(name)
    return (0, False) if name in _MAIN else found[1] if found and not found[0] else None


def _tables(name: str, value: RObject, limits: Limits, depth: int) -> Iterator[_Found]:
    slots = _attributes(value)
    if "assayData" in slots or "assays" in slots:
        yield _Found(name, _container(slots, limits))
    elif "data.frame" in _classes(value) or "listData" in slots:
        yield _Found(name, _data_frame(value))
    elif (matrix := _matrix(value, limits)) is not None:
        yield _Found(name, matrix)
    elif depth:
        for inner, element in _elements(value):
            yield from _tables(inner, element, limits, depth - 1)


def _container(slots: dict[str, RObject], limits: Limits) -> AnnotatedMatrix:
    """An ExpressionSet, or a SummarizedExperiment such as DESeq2's."""
    if "assayData" in slots:
        kind, assays = "ExpressionSet", slots["assayData"]
        samples, genes = (
            _data_frame(_attributes(slots[side])["data"]) for side in ("phenoData", "featureData")
        )
    else:
        kind, assays = "SummarizedExperiment", slots["assays"]
        if ".xData" in _attributes(assays):  # before Bioconductor 3.10, they were in an environment
            fields = dict(_elements(_attributes(assays)[".xData"]))
            assays = fields.get(".->data") or fields["data"]
        else:
            assays = _attributes(assays)["data"]
        assays = _attributes(assays)["listData"]
        samples, genes = _data_frame(slots["colData"]), _row_data(slots)
    found = [
        _Found(name, one) for name, value in _elements(assays) if (one := _matrix(value, limits)) is not None
    ]
    if not found:
        raise BadInput(f"the values of its {kind} are not in the file; save as.matrix of them with saveRDS")
    named = [one for one in found if _rank(one.name)]
    best = _best(named or found[:1])
    matrix = best.content
    assert isinstance(matrix, pd.DataFrame)
    if is_unnamed(genes.index):
        genes = genes.set_axis(matrix.index) if len(genes) == len(matrix) else matrix.iloc[:, :0]
    if is_unnamed(samples.index):
        samples = samples.set_axis(matrix.columns)
    result = AnnotatedMatrix(kind, matrix.to_numpy().T, samples, genes)
    return replace(result, note=f"Of its assays, {listed([best.name])} was read.") if found[1:] else result


def _row_data(slots: dict[str, RObject]) -> pd.DataFrame:
    """Genes that have ranges keep their names and their annotation with those."""
    if "rowRanges" in slots:
        slots = _attributes(slots["rowRanges"])
        names = _attributes(slots.get("ranges") or slots["partitioning"]).get("NAMES")
    else:
        names = slots.get("NAMES")
    genes, index = _data_frame(slots["elementMetadata"]), _names(names)
    return genes if index is None else genes.set_axis(index) if len(genes) else pd.DataFrame(index=index)


def _data_frame(value: RObject) -> pd.DataFrame:
    """R's own, or Bioconductor's DataFrame. Columns that are not plain vectors are left out."""
    slots = _attributes(value)
    columns = [
        (name, _vector(column))
        for name, column in _elements(slots.get("listData", value))
        if column.info.type in _VECTORS and "dim" not in _attributes(column)
    ]
    frame = pd.DataFrame({position: cells for position, (_, cells) in enumerate(columns)})
    frame = frame.set_axis([name for name, _ in columns], axis=1)
    index = _names(slots.get("row.names") or slots.get("rownames"))
    return frame if index is None else frame.set_axis(index) if columns else pd.DataFrame(index=index)


def _matrix(value: RObject, limits: Limits) -> pd.DataFrame | None:
    """A matrix of numbers, dense or as Matrix's dgCMatrix, or one sample's named vector."""
    slots = _attributes(value)
    if "dgCMatrix" in _classes(value):
        rows, columns = slots["Dim"].value.tolist()
        limits.check_shape(rows, columns)
        cells = np.zeros((rows, columns))
        cells[slots["i"].value, np.repeat(np.arange(columns), np.diff(slots["p"].value))] = slots["x"].value
    elif value.info.type in (*_NUMBERS, RObjectType.STR) and "dim" in slots and len(slots["dim"].value) == 2:
        limits.check_shape(*slots["dim"].value.tolist())
        cells = np.asarray(_vector(value)).reshape(slots["dim"].value, order="F")
    elif value.info.type in _NUMBERS and "names" in slots and "levels" not in slots:
        return pd.DataFrame({"value": _vector(value)}, _names(slots["names"]))
    else:
        return None
    sides = slots.get("dimnames") or slots.get("Dimnames")
    index, names = [_names(side) for _, side in _elements(sides)] if sides else (None, None)
    return pd.DataFrame(cells, index, names, copy=False)


def _vector(value: RObject) -> Any:
    if value.info.type is RObjectType.STR:
        return np.array([_string(cell) for cell in value.value], object)
    if levels := _attributes(value).get("levels"):  # a factor, counted from 1
        return np.array([None, *_vector(levels)], object)[np.ma.filled(value.value, 0)]
    if value.info.type is RObjectType.LGL:
        return np.array(["FALSE", "TRUE", None], object)[np.ma.filled(value.value.astype(int), 2)]
    return np.ma.filled(value.value.astype(float, copy=False), np.nan)


def _names(value: RObject | None) -> pd.Index | None:
    """Row names are numbers where R only counts the rows, and then start with NA."""
    if value is not None and value.info.type is RObjectType.STR:
        return pd.Index(_vector(value))
    if value is not None and value.info.type is RObjectType.INT and not np.ma.is_masked(value.value):
        return pd.Index(value.value.astype(str))
    return None


def _string(cell: RObject) -> str | None:
    if cell.value is None:
        return None
    return str(cell.value, "windows-1252" if cell.info.gp & CharFlags.LATIN1 else "utf-8", "replace")


def _classes(value: RObject) -> list[str]:
    return list(_vector(found)) if (found := _attributes(value).get("class")) else []


def _attributes(value: RObject) -> dict[str, RObject]:
    return dict(_elements(value.attributes)) if value.attributes else {}


def _elements(value: RObject) -> Iterator[tuple[str, RObject]]:
    """The named parts of a list, an environment or a pairlist, as attributes and .RData files are."""
    value = _resolved(value)
    if value.info.type is RObjectType.VEC:
        names = _names(_attributes(value).get("names"))
        for position, element in enumerate(value.value):
            yield "" if names is None else str(names[position]), _resolved(element)
    elif value.info.type is RObjectType.ENV:
        for bindings in (value.value.frame, *(bucket for _, bucket in _elements(value.value.hash_table))):
            yield from _elements(bindings)
    while value.info.type is RObjectType.LIST:
        yield _string(_resolved(value.tag).value) or "" if value.tag else "", _resolved(value.value[0])
        value = value.value[1]


def _resolved(value: RObject) -> RObject:
    return value.referenced_object or value
