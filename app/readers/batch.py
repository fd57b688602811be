"""Any number of files, folders and zips as one batch of samples."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from itertools import accumulate

import numpy as np
from numpy.typing import DTypeLike

from app.errors import BadInput
from app.readers.assembly import joined
from app.readers.expression import read_file
from app.readers.files import Member, Source, Upload, named, open_members, uploads
from app.readers.limits import DEFAULT_LIMITS, Limits
from app.readers.request import Expression, Notes, NotExpression, Request, is_feature_id
from app.readers.words import key, listed, quoted, repeated, share, spread, tidy

# Some words of any list, such as CAT or SET, are genes by chance.
_SHARE_BY_CHANCE, _ENOUGH_GENES = 0.2, 50
_FEATURES_OF_A_CHIP = 1000
_NUMBERED_PROBE = re.compile(r"\d{7,8}")  # on Affymetrix's Gene ST and Exon chips

type _Read = list[tuple[Member, Expression]]


def read_batch(
    sources: Source | Sequence[Source],
    *,
    names: Sequence[str] = (),
    limits: Limits = DEFAULT_LIMITS,
    dtype: DTypeLike = np.float32,
    is_gene: Callable[[str], bool] | None = None,
) -> Expression:
    """The samples of all the files. Where these differ in features, see `Expression.by_platform`.

    `names` replace the samples' own: one for each sample in order, or `OLD=NEW` for some of them.
    """
    return read_files(uploads(sources), Request("sample", limits, dtype, is_gene=is_gene), names)


def read_files(sources: Sequence[Upload], request: Request, names: Sequence[str] = ()) -> Expression:
    with open_members(sources, request.limits) as members:
        read = _expression_files(members, request)
    samples = _sample_names(read, request)
    samples = _given_names(samples, names) if names else samples
    if twice := repeated(samples):
        owners = [member.name for member, expression in read for _ in expression.samples]
        files = [file for file, sample in zip(owners, samples, strict=True) if sample == twice[0]]
        raise BadInput(
            f"Samples would share a name: {listed(twice)}. The first is in {listed(files, 3)}. Give each "
            "sample its own name, its own file name, or its own folder in a zip."
        )
    expressions = [expression for _, expression in read]
    with named("the files together"):
        # Attributes go by name, and the files' own names for their samples may clash.
        remaining = iter(samples)
        expressions = [one.renamed([next(remaining) for _ in one.samples]) for one in expressions]
        if len(expressions) == 1:
            return expressions[0].with_notes(request.notes)
        whole = joined([part for one in expressions for part in one.by_platform()], request.limits)
    return whole.with_notes(_notes_of(read)).with_notes(request.notes)


def check_is_expression(
    expression: Expression,
    reference: Iterable[str],
    resolve: Callable[[Sequence[str]], Sequence[str | None]],
) -> None:
    """Refuses samples in which next to no row is a gene, a probe, a transcript or a feature of the reference.

    `resolve` gives the gene of each feature of a platform.
    """
    features = expression.features
    some = spread(features, 200)
    if _has_genes(some, map(is_feature_id, some)) or _has_genes(some, resolve(some)):
        return
    if len(features) >= _FEATURES_OF_A_CHIP and share(some, _NUMBERED_PROBE.fullmatch) > 0.5:
        return
    known = set(map(key, reference))
    every = zip(features, resolve(features), strict=True)
    if not _has_genes(features, (gene or key(name) in known for name, gene in every)):
        raise NotExpression(
            f"{quoted(expression.samples[0])} is not expression data: next to none of its rows "
            f"({listed(features, 3)}) is a gene, or a feature of the task's reference. "
            "Give each gene's symbol or identifier with its expression."
        )


def _has_genes(features: Sequence[str], known: Iterable[object]) -> bool:
    enough = min(_ENOUGH_GENES, _SHARE_BY_CHANCE * len(features))
    return any(count >= enough for count in accumulate(map(bool, known), initial=0))


def _expression_files(members: list[Member], request: Request) -> _Read:
    """A file of another kind in a folder is passed over. A faulty expression file refuses the batch."""
    read: _Read = []
    others: dict[str, NotExpression] = {}
    cells, total = 0, max(1, sum(member.size for member in members))
    for member in members:
        # Each file has its share of the limit, so that many packed files cannot multiply it.
        allowed = request.limits.unpacked_bytes * member.size // total
        limits = replace(request.limits, unpacked_bytes=allowed) if len(members) > 1 else request.limits
        own = replace(request, stem=member.sample_names()[0], limits=limits, notes=Notes())
        try:
            with named(member.name), member.open() as file:
                read.append((member, read_file(file, own)))
        except NotExpression as error:
            if member.chosen:
                raise
            others[member.name] = error
        else:
            with named("the files together"):
                request.limits.check_cells(cells := cells + read[-1][1].values.size)
    if not read:
        raise next(iter(others.values()))
    # A table of samples or of quality measures has numbers too, but neither genes nor the others' features.
    widest = set(max(read, key=lambda pair: len(pair[1].features))[1].features) if read[1:] else set()

    def is_known(name: str) -> bool:
        return not widest or name in widest or name.isdecimal() or request.is_feature(name)

    strangers = {
        m.name
        for m, one in read
        if not m.chosen and not _has_genes(one.features, map(is_known, one.features))
    }
    request.notes.add_names("Files that hold no expression were passed over", [*others, *sorted(strangers)])
    return [(member, expression) for member, expression in read if member.name not in strangers]


def _sample_names(read: _Read, request: Request) -> list[str]:
    """A file's only sample is named by its header, its file or a folder: the first that no other shares."""
    choices = [
        list(dict.fromkeys([name, *(() if expression.samples[1:] else member.sample_names())]))
        for member, expression in read
        for name in expression.samples
    ]
    if len(read) == 1:
        return [options[0] for options in choices]
    # A header or a folder that several share, such as `salmon`, tells none of them apart.
    uses = Counter(name for options in choices for name in options)
    own = [[name for name in options if uses[name] == 1] or options for options in choices]
    return [next(filter(request.knows, options), options[0]) for options in own]


def _given_names(samples: list[str], given: Sequence[str]) -> list[str]:
    known = set(samples)
    # A name may itself hold a `=`.
    splits = [[(one[:n], one[n + 1 :]) for n, mark in enumerate(one) if mark == "="] for one in given]
    changes = [next((pair for pair in reversed(pairs) if tidy(pair[0]) in known), None) for pairs in splits]
    if all(changes):
        new = {tidy(old): tidy(name) for old, name in filter(None, changes)}
        names = [new.get(sample, sample) for sample in samples]
    elif len(given) == len(samples) and not all(splits):
        names = [tidy(name) for name in given]
    else:
        raise BadInput(
            f"The names given do not fit the samples, which are {listed(samples)}. "
            "Give a name for each of them in order, or OLD=NEW for some."
        )
    if not all(names):
        raise BadInput("A sample's name cannot be empty.")
    return names


def _notes_of(read: _Read) -> Notes:
    """Each note once, and with its files where it does not hold for all."""
    files: dict[tuple[str, str], list[str]] = {}
    for member, expression in read:
        for wording in zip(expression.notes, expression.named_notes, strict=True):
            files.setdefault(wording, []).append(member.name)
    notes = Notes()
    for (note, with_names), names in files.items():
        told = with_names if len(names) == len(read) else f"In {listed(names, 3)}: {with_names}"
        notes.add(note, f"{notes[note]} {told}" if note in notes else told)
    return notes
