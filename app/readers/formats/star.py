"""STAR's ReadsPerGene.out.tab: one sample, counted once for each kind of library."""

import numpy as np

from app.errors import BadInput
from app.readers.assembly import assemble
from app.readers.request import Expression, Request
from app.readers.sources.sheet import Table

_LIBRARIES = ("unstranded", "forward-stranded", "reverse-stranded")
# An unstranded library puts about half of its reads on each strand, a stranded one nearly all on one.
_STRANDED_SHARE = 0.8


def is_star(table: Table) -> bool:
    """Three samples merged into one table would not agree on their number of unmapped reads."""
    if len(table.header) != 4 or table.preview(0)[:1] != ["N_unmapped"]:
        return False
    return not any(table.header) or len({table.preview(column)[0] for column in (1, 2, 3)}) == 1


def read_star(table: Table, request: Request) -> Expression:
    (genes,), counts = table.read([0], [1, 2, 3], request, transpose=True)
    every = assemble("STAR", _LIBRARIES, genes, counts, request)
    if len(every.samples) < len(_LIBRARIES):
        raise BadInput("one of STAR's three columns of counts is empty; give the file as STAR wrote it")
    _, forward, reverse = np.nansum(every.values, axis=1)
    least = _STRANDED_SHARE * (forward + reverse)
    library = 1 if forward > least else 2 if reverse > least else 0
    request.notes.add(
        f"STAR's {_LIBRARIES[library]} counts (column {library + 2}) were read: "
        f"{forward / max(1, forward + reverse):.0%} of the stranded reads in genes are on the forward strand."
    )
    return every.only(library).renamed([request.stem]).with_notes(request.notes)
