"""Read an expression file with its sample table."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from app.errors import BadInput
from app.reading.expression import Expression, read_expression, read_table
from app.reading.limits import Limits


@dataclass(frozen=True)
class CohortFiles:
    expression: Expression
    labels: tuple[str, ...]
    patient: str | None


def read_cohort(
    expression_path: Path,
    samples_path: Path | None,
    *,
    labels: Sequence[str],
    patient: str | None = None,
    names: tuple[str | None, str | None] = (None, None),
    limits: Limits = Limits(),  # noqa: B008
    is_gene: Callable[[str], bool] | None = None,
) -> CohortFiles:
    expression = read_expression(expression_path, name=names[0], limits=limits, is_gene=is_gene)
    if samples_path is None:
        raise BadInput("a sample table is needed")
    table = read_table(Path(samples_path), dtype=str)
    for label in labels:
        if label not in table.columns:
            raise BadInput(f"the sample table has no column {label!r}")
    attributes = {sample: table.loc[sample].dropna().to_dict() for sample in expression.samples}
    return CohortFiles(replace(expression, attributes=attributes), tuple(labels), patient)
