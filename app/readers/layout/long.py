"""Long tables, which have a row for each sample and gene, and any other columns about either."""

from collections.abc import Mapping, Sequence
from itertools import permutations

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from app.errors import BadInput
from app.readers import headings
from app.readers.arrays import positions, to_numpy
from app.readers.assembly import assemble
from app.readers.layout.columns import some_names
from app.readers.layout.features import named_values
from app.readers.request import Expression, NotExpression, Request, Values
from app.readers.words import key, listed, quoted, share, tidy

type _Codes = NDArray[np.int64]

_FEWEST_GENES_IN_A_BLOCK = 10


class LongTable:
    """The text columns of a table with genes in rows, numbered by their distinct cells."""

    def __init__(self, header: Sequence[str], cells: Mapping[int, pa.Array], request: Request) -> None:
        self._header, self._cells, self._request = header, cells, request
        encoded = {column: texts.dictionary_encode() for column, texts in cells.items() if len(cells) > 1}
        self._names = {column: one.dictionary for column, one in encoded.items()}
        self._codes = {column: to_numpy(one.indices).astype(np.int64) for column, one in encoded.items()}

    def sample_column(self, *, one_measure: bool) -> int | None:
        """The column with each of its names beside most of the genes. None if the table is not long."""
        headed = [column for column in self._codes if headings.names_samples(self._header[column])]
        crossed = [pair for pair in permutations(self._codes, 2) if self._cross(*pair)]
        if crossed and not any(map(self._names_each_row, self._codes)):
            return max(crossed, key=self._fitness)[0]
        if headed and one_measure:  # one sample, or samples that have different genes
            return max(headed, key=lambda column: len(self._names[column]))
        return None

    def read(self, samples: int, numbers: Mapping[int, Values]) -> Expression:
        """`numbers` are the columns that could hold the values."""
        rows, names = self._codes[samples], [tidy(name) for name in self._names[samples].to_pylist()]
        first_rows = np.unique(rows, return_index=True)[1]
        # What does not change within a sample describes it.
        described = [c for c, codes in self._codes.items() if c != samples and _follows(codes, rows)]
        firsts = positions(first_rows)
        attributes = {self._header[c]: self._cells[c].take(firsts).to_pylist() for c in described}
        others = [column for column in self._codes if column != samples and column not in described]
        if not others:
            raise NotExpression("no column names the genes; add one, or give it as the sample table")
        # The features are the finest names that samples share, such as probes beside their genes.
        shared = [c for c in others if self._cross(samples, c)] or others
        finest = max(shared, key=lambda column: len(self._names[column]))
        columns = self._codes[finest]
        naming = [column for column in others if _follows(self._codes[column], columns)]
        if len(numbers) > 1 or not headings.measure(self._header[min(numbers)]):
            attributes |= {
                self._header[column]: [f"{value:g}" for value in values[first_rows].tolist()]
                for column, values in numbers.items()
                if _follows(values, rows)
            }
            numbers = {c: v for c, v in numbers.items() if not _follows(v, rows) and not _follows(v, columns)}
        if len(numbers) != 1:
            raise BadInput(
                f"it has a row for each {quoted(self._header[samples])} and gene, and it is not clear which "
                f"column holds the expression: {listed(self._header[c] for c in numbers) or 'none varies'}; "
                "head that column 'value', or give each sample a column of its own"
            )
        shape = len(names), len(self._names[finest])
        self._request.limits.check_shape(*shape)
        self._refuse_blends(samples, rows * shape[1] + columns, shape[1])
        (values,) = numbers.values()
        matrix = np.full(shape, np.nan, values.dtype)
        np.fmax.at(matrix, (rows, columns), values)
        feature_rows = np.unique(columns, return_index=True)[1]
        texts = {column: self._cells[column].take(positions(feature_rows)) for column in naming}
        genes, matrix = named_values(self._header, texts, matrix, self._request)
        attributes.pop("", None)
        return assemble("long table", names, genes, matrix, self._request, attributes)

    def _names_each_row(self, column: int) -> bool:
        """Whether each row has a gene of its own, so that what crosses is only, say, a slide's grid."""
        names, heading = self._names[column], self._header[column]
        is_of_genes = (
            headings.names_genes(heading) or share(some_names(names), self._request.is_feature) > 0.5
        )
        return is_of_genes and len(names) > 0.7 * len(self._codes[column])

    def _cross(self, samples: int, genes: int) -> bool:
        """Whether most pairs of the two columns' names occur, and most of them once."""
        height, counts = len(self._codes[genes]), (len(self._names[samples]), len(self._names[genes]))
        if min(counts) < 2 or max(counts) > 0.7 * height or not 0.5 <= counts[0] * counts[1] / height <= 2:
            return False
        pairs = len(np.unique(self._codes[samples] * counts[1] + self._codes[genes]))
        return bool(pairs >= max(0.5 * height, 1.4 * max(counts)))

    def _fitness(self, pair: tuple[int, int]) -> tuple[object, ...]:
        samples, genes = pair
        heading = self._header[samples]
        return (
            share(some_names(self._names[samples]), self._request.knows) > 0.5,
            len(self._names[samples]) * len(self._names[genes]),
            key(heading).startswith("sample"),
            headings.names_samples(heading),
            not headings.names_genes(heading),
            share(some_names(self._names[samples]), self._request.is_feature) < 0.5,
            not self._request.is_attribute(heading),
            len(self._names[samples]) <= len(self._names[genes]),
            not all(map(str.isdecimal, some_names(self._names[samples]))),
        )

    def _refuse_blends(self, samples: int, pairs: _Codes, width: int) -> None:
        """One name over several profiles, such as a patient's two biopsies, would blend them."""
        found, counts = np.unique(pairs, return_counts=True)
        blended = np.bincount(found // width, counts > 1) > 0.9 * np.bincount(found // width)
        if blended.any():
            name = self._names[samples][int(np.argmax(blended))].as_py()
            raise BadInput(
                f"{quoted(name)} in the column {quoted(self._header[samples])} has each gene more than once, "
                "as if it stood for several samples or measures; give each sample its own name in a column "
                "headed 'sample', and one row for each gene"
            )


def refuse_stacked(genes: pa.Array) -> None:
    """Genes that all repeat alike are samples one under another, which no column tells apart."""
    counts = np.bincount(to_numpy(genes.dictionary_encode().indices))
    if len(counts) > _FEWEST_GENES_IN_A_BLOCK and np.mean(counts > 1) > 0.9:
        raise BadInput(
            f"nearly every gene appears {np.median(counts):.0f} times, as if samples were stacked; "
            "give each sample a column, or head the samples' names 'sample' and their values 'value'"
        )


def _follows(values: Values | _Codes, groups: _Codes) -> bool:
    """Whether each group has one value throughout."""
    one = np.empty(groups.max() + 1, values.dtype)
    one[groups] = values
    return np.array_equal(one[groups], values, equal_nan=True)
