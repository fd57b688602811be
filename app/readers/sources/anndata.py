"""AnnData's .h5ad files, after https://anndata.readthedocs.io/en/stable/fileformat-prose.html."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import IO, Any

import numpy as np
import pandas as pd

from app.errors import BadInput
from app.readers import headings
from app.readers.limits import Limits
from app.readers.request import NotExpression
from app.readers.sources.frames import AnnotatedMatrix
from app.readers.words import listed, quoted

type MatrixSource = Callable[[], tuple[Any, pd.DataFrame]]  # gives a matrix with its `var`

_NOT_ANNDATA = {
    "est_counts": "kallisto's abundance.h5; give the abundance.tsv beside it",
    "row_attrs": "a loom file; convert it with anndata.io.read_loom, and write it as .h5ad",
    "matrix": "a 10x Genomics file of single cells; sum each sample's cells, and save that as CSV or .h5ad",
    "0": "a GCTX file; convert it to GCT with cmapPy's gctx2gct",
    "mod": "a MuData file; write its RNA modality as .h5ad",
}
_CENTRED = 0.1  # of the values' spread: how near to 0 the mean of a scaled gene is


def chosen_matrix(sources: Mapping[str, MatrixSource], obs: pd.DataFrame) -> AnnotatedMatrix:
    """`X`, unless it is missing or its genes are centred, which changes their ranks within a sample."""
    if not sources:
        raise BadInput("it has no matrix; put the expression values in X")
    others = [name for name in sources if name != "X"]
    ranks = {name: found[1] for name in others if (found := headings.measure(name))}
    best = min(ranks, key=ranks.__getitem__, default="raw/X" if "raw/X" in others else None)
    if "X" in sources:
        values, var = sources["X"]()
        if not best or not _is_centred(values):
            return AnnotatedMatrix("AnnData", values, obs, var)
    elif not best and len(others) > 1:
        raise BadInput(f"it has no X, and several layers: {listed(others)}; put the one to read in X")
    values, var = sources[best := best or others[0]]()
    reason = "its genes are centred" if "X" in sources else "it is empty"
    return AnnotatedMatrix(
        "AnnData", values, obs, var, f"{quoted(best)} was read in place of X, as {reason}."
    )


def _is_centred(values: Any) -> bool:
    if hasattr(values, "toarray") or len(values) < 2:
        return False
    some = np.nan_to_num(np.asarray(values[:, :: max(1, values.shape[1] // 200)], float))
    return bool(np.median(np.abs(some.mean(axis=0))) < _CENTRED * some.std() and np.mean(some < 0) > 0.1)


def parse(file: IO[bytes], limits: Limits) -> AnnotatedMatrix:
    import h5py  # an AnnData object in memory needs none of it

    with h5py.File(file) as root:
        if root.visititems_links(partial(_leads_outside, root)):
            raise BadInput("it has links to data elsewhere; write it again with anndata, as one file")
        if "obs" not in root or "var" not in root:
            kind = next((kind for name, kind in _NOT_ANNDATA.items() if name in root), None)
            raise NotExpression(f"it is {kind or 'an HDF5 file but not AnnData; save it as .h5ad or CSV'}")
        if not hasattr(root["obs"], "keys"):
            raise BadInput(
                "it was written by an anndata before 0.7; read and write it again with a newer one"
            )
        names = ["X", *(f"layers/{name}" for name in root.get("layers", ())), "raw/X"]
        present = [name for name in names if name in root and root[name].attrs.get("encoding-type") != "null"]

        def source(name: str) -> tuple[Any, pd.DataFrame]:
            return _matrix(root[name], limits), _frame(root["raw/var" if name == "raw/X" else "var"], limits)

        return chosen_matrix({name: partial(source, name) for name in present}, _frame(root["obs"], limits))


def _leads_outside(root: Any, name: str, link: Any) -> bool | None:
    """HDF5 can point at other files on this machine, which an upload must not get to read. None goes on."""
    if hasattr(link, "path"):
        return True
    element = root[name]
    return bool(getattr(element, "external", None) or getattr(element, "is_virtual", False)) or None


def _matrix(element: Any, limits: Limits) -> Any:
    is_dense = hasattr(element, "dtype")
    rows, columns = map(int, element.shape if is_dense else element.attrs["shape"])
    limits.check_shape(rows, columns)
    if is_dense:
        return _numbers(element[()])
    from scipy import sparse

    kind = {"csr_matrix": sparse.csr_array, "csc_matrix": sparse.csc_array}[
        _text(element.attrs["encoding-type"])
    ]
    data, indices, indptr = (element[name][()] for name in ("data", "indices", "indptr"))
    matrix = kind((_numbers(data), indices, indptr), shape=(rows, columns))
    matrix.check_format(full_check=True)  # scipy trusts the indices from here on
    if (np.diff(matrix.indptr) < 0).any():
        raise ValueError
    return matrix


def _numbers(array: Any) -> Any:
    if array.dtype.kind not in "fiu":
        raise BadInput("its matrix does not hold numbers; put the expression values in X")
    return array


def _frame(group: Any, limits: Limits) -> pd.DataFrame:
    index = _text(group.attrs["_index"])
    names = pd.Index(_column(group[index], limits), name=None if index == "_index" else index)
    order = map(_text, np.atleast_1d(group.attrs.get("column-order", ())))
    return pd.DataFrame({name: _column(group[name], limits) for name in order}, names)


def _column(element: Any, limits: Limits) -> Any:
    if not hasattr(element, "dtype"):
        if "codes" in element:
            return pd.Categorical.from_codes(
                _array(element["codes"], limits), _column(element["categories"], limits)
            )
        return np.where(
            _array(element["mask"], limits), None, _array(element["values"], limits).astype(object)
        )
    if "categories" in element.attrs:  # as anndata 0.7 wrote them
        categories = _array(element.file[element.attrs["categories"]], limits)
        return pd.Categorical.from_codes(_array(element, limits), categories)
    return _array(element, limits)


def _array(dataset: Any, limits: Limits) -> Any:
    limits.check_shape(dataset.size, 1)
    return dataset.asstr(errors="replace")[()] if dataset.dtype.kind in "OS" else dataset[()]


def _text(attribute: str | bytes) -> str:
    return attribute.decode() if isinstance(attribute, bytes) else str(attribute)
