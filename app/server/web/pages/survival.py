"""Survival curves, as a task's page and a cohort's both show them."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from pydantic import BaseModel, Field

from analytics.findings import Grouping, SurvivalTest
from app.errors import BadInput, NotFound
from app.knowledge import views
from app.knowledge.base import KnowledgeBase
from app.server.web.pages.genes import alias_notes
from app.server.web.plots.figure import Figure
from app.server.web.plots.survival import survival_plot

type Tests = Callable[[Grouping | None, str | None], list[SurvivalTest]]

_CURVES = 4


class Split(BaseModel):
    """A name to split the patients by, or the place of one of the listed tests."""

    by: Literal["attribute or gene", "attribute", "gene"] = "attribute or gene"
    name: str = ""
    test: int | None = Field(None, ge=0)


@dataclass(frozen=True)
class Curves:
    test: SurvivalTest
    task: views.Task | None = None

    @property
    def figure(self) -> Figure:
        return survival_plot(self.task, self.test)

    @property
    def steps(self) -> list[dict[str, object]]:
        return [
            {"group": group.name, **vars(point), "unit": self.test.unit, "reliable": self.test.reliable}
            for group in self.test.groups
            for point in group.curve
        ]


def survival_view(
    kb: KnowledgeBase, ask: Tests, split: Split, task: views.Task | None = None
) -> dict[str, object]:
    tests, drawn, error, name = [], [], None, split.name.strip()
    try:
        tests = ask(None, None)
        if name:
            drawn = _by_name(ask, split, name)
        else:
            drawn = tests[:_CURVES] if split.test is None else tests[split.test :][:1]
    except (BadInput, NotFound) as refusal:
        error = str(refusal)
    return {
        "error": error,
        "aliases": alias_notes(kb, name) if name and drawn and drawn[0].by == "gene" else [],
        "curves": [Curves(test, task) for test in drawn],
        "tests": tests,
    }


def _by_name(ask: Tests, split: Split, name: str) -> list[SurvivalTest]:
    """An attribute comes first, since plain words such as `sex` are also aliases of genes."""
    if split.by != "attribute or gene":
        return ask(split.by, name)
    try:
        return ask("attribute", name)
    except NotFound as no_attribute:
        try:
            return ask("gene", name)
        except NotFound as no_gene:
            raise NotFound(f"{no_gene} {no_attribute}") from None
