"""Diagnosis with the shipped atlas."""

from collections.abc import Sequence

import pandas as pd

from analytics.diagnosis.results import Diagnosis
from app.diagnosis import diagnose_with_atlas
from app.readers.request import Expression
from app.settings import load_settings
from cnskb import frames
from cnskb.inputs import Data, File, Table, path, samples_in


def diagnose(data: Data, *, gene_map: Table | None = None, data_dir: File | None = None) -> pd.DataFrame:
    """A row for each sample, indexed by its name. Nothing is stored, and no data folder is made.

    `data` is a file, folder or zip, a list of those, a DataFrame either way round, or an AnnData object.
    Probes and transcripts get their genes from `gene_map`, or from any maps that the data folder has.
    """
    expression = samples_in(data, load_settings(data_dir=data_dir and path(data_dir)), gene_map)
    return diagnosis_table(expression, diagnose_with_atlas(expression))


def diagnosis_table(expression: Expression, diagnoses: Sequence[Diagnosis]) -> pd.DataFrame:
    notes = (note for one in diagnoses for note in one.notes)
    return frames.with_notes(frames.of_diagnoses(diagnoses), [*expression.notes, *notes])
