"""Which method, settings and data produced a finding."""

from dataclasses import dataclass, replace
from typing import Any

from ontology.facts import Model
from ontology.terms import BGO_TERMS
from ontology.triples.writer import Iri, Writer, bgo, cns
from ontology.vocabulary import cohort_iri, run_iri, task_iri


def reliability(reliable: bool) -> str:
    return "reliable" if reliable else "unreliable"


def write_model(out: Writer, model: Model) -> None:
    run = Iri(run_iri(model))
    out.add(
        run,
        a=cns("ModelRun"),
        rdfs__label=f"{model.task}, model {model.version}",
        analysis_of=Iri(task_iri(model.task)),
        version=model.version,
        method=model.method,
        uses_method=_methods(model.method, str(model.settings.get("selector"))),
        prov__used=_dataset(model),
    )
    out.add_named_values(run, "has_setting", model.settings)
    out.add(
        _dataset(model),
        a=cns("Dataset"),
        digest=model.data_digest,
        prov__wasDerivedFrom=[Iri(cohort_iri(id)) for id in model.reference],
    )


@dataclass(frozen=True)
class Analysis:
    """Writes the findings of one activity, each with its task, provenance and reliability."""

    out: Writer
    model: Model
    activity: Iri
    reliable: bool

    @classmethod
    def of_model(cls, out: Writer, model: Model) -> Analysis:
        out.need([model])
        return cls(out, model, Iri(run_iri(model)), model.reliable)

    def then(self, name: str, kind: str, protocol: str, methods: list[str]) -> Analysis:
        """A further activity on the same data. It is stale once the model's run is."""
        task = Iri(task_iri(self.model.task))
        self.out.add(
            task.below(name),
            a=cns(kind),
            rdfs__label=f"{self.model.task}, {name}",
            analysis_of=task,
            protocol=protocol,
            uses_method=_methods(*methods),
            prov__used=_dataset(self.model),
            prov__wasInformedBy=self.activity,
        )
        return replace(self, activity=task.below(name))

    def marked(self, *, reliable: bool) -> Analysis:
        """For findings that do not simply rest on the model's genes or predictions."""
        return replace(self, reliable=reliable)

    def finding(self, kind: str, path: tuple[object, ...], label: str, /, **properties: Any) -> Iri:
        task = Iri(task_iri(self.model.task))
        node = task.below(*path)
        self.out.add(task, has_finding=node)
        self.out.add(
            node,
            a=cns(kind),
            rdfs__label=label if self.reliable else f"{label} (unreliable)",
            in_task=task,
            prov__wasGeneratedBy=self.activity,
            reliability=reliability(self.reliable),
        )
        self.out.add(node, **properties)
        return node

    def part(self, kind: str, whole: Iri, name: object, /, **properties: Any) -> Iri:
        node = whole.below(name)
        self.out.add(whole, has_part=node)
        self.out.add(node, a=cns(kind), reliability=reliability(self.reliable))
        self.out.add(node, **properties)
        return node


def _dataset(model: Model) -> Iri:
    return Iri(run_iri(model)).below("data")


def _methods(*names: str) -> list[Iri]:
    return [bgo(name.lower()) for name in names if name.lower() in BGO_TERMS]
