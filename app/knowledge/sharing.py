"""A task as a shareable model: statistics of whole classes, with its performance and its genes."""

import io
import zipfile
import zlib
from dataclasses import dataclass, field, replace

from analytics.diagnosis.model import CENTROIDS, TaskModel
from analytics.diagnosis.model_file import FORMAT, check_shareable, read_model, write_model
from analytics.evaluation.performance import CalibrationBin, Evaluation, Validation
from analytics.findings import Findings
from analytics.models.centroid_fit import FEWEST_PATIENTS
from analytics.models.tree import ClassTree
from app.errors import BadInput, TooLarge
from app.genes.catalogue import load_catalogue
from app.knowledge.classes import MAX_CLASSES
from app.settings import MEGABYTE
from app.storage.documents import StoredTask, TaskDefinition, checked, decode, encode
from ontology import facts

MAX_MODEL_MB, MAX_UNPACKED_MB, MAX_JSON_MB = 64, 128, 16
_MOST_MEMBERS, _MOST_FINDINGS, _MOST_VALIDATIONS = 100, 50_000, 100
LEFT_OUT = "Left out of the shared model, for having under five patients or no other class at their level"
_EXPORT_AGAIN = "Export it again with `cnskb model export`."


@dataclass(frozen=True)
class SharedTask:
    """The `task.json` of a model file.

    `left_out` names the classes of too few patients, and `counted_as` gives the wider class of each.
    """

    title: str
    data_digest: str
    evaluation: Evaluation
    findings: Findings
    validations: tuple[Validation, ...] = ()
    left_out: tuple[str, ...] = ()
    counted_as: dict[str, str] = field(default_factory=dict)


def model_file(task: StoredTask, model: TaskModel, findings: Findings) -> bytes:
    """Curves and networks stay behind: the first show single patients, and the second rest on one cohort."""
    shared = SharedTask(
        task.definition.title,
        task.model.data_digest,
        _of_groups(task.evaluation),
        Findings(discriminant_genes=findings.discriminant_genes, enrichment=findings.enrichment),
        tuple(replace(one, evaluation=_of_groups(one.evaluation), imported=True) for one in task.validations),
        task.left_out,
        task.definition.spellings,
    )
    return write_model(replace(model.shareable(), parameters=task.parameters), encode(shared).encode())


def read_shared(file: bytes, task_id: str) -> tuple[StoredTask, TaskModel, Findings]:
    """Of a file that is known to be sound."""
    model = read_model(file)
    with zipfile.ZipFile(io.BytesIO(file)) as archive:
        shared = decode(SharedTask, archive.read("task.json").decode())
    top = model.parameters.top
    run = facts.Model(task_id, "", CENTROIDS, {}, "", shared.data_digest, top.beats_chance, top.classes)
    definition = TaskDefinition(task_id, shared.title, (), (), spellings=shared.counted_as)
    genes = tuple(replace(gene, task=task_id) for gene in shared.findings.discriminant_genes)
    task = StoredTask(
        definition,
        run,
        model.parameters,
        shared.evaluation,
        validations=tuple(replace(one, imported=True) for one in shared.validations),
        left_out=shared.left_out,
    )
    return task, model, Findings(discriminant_genes=genes, enrichment=shared.findings.enrichment)


def read_upload(file: bytes, task_id: str) -> tuple[StoredTask, TaskModel, Findings]:
    """A user's file is held to its limits and its format, and must answer once, before it is believed."""
    if len(file) > MAX_MODEL_MB * MEGABYTE:
        raise TooLarge(f"A model file may have {MAX_MODEL_MB} MB, and this has more. {_EXPORT_AGAIN}")
    try:
        task, model, findings = read_shared(_unpacked(file), task_id)
        _check_task(task := checked(task), findings := checked(findings))
        model = _with_todays_genes(
            replace(model, parameters=task.parameters, checks=model.checks and checked(model.checks))
        )
        check_shareable(model)
        return task, model, _known_findings(findings)
    except (
        zipfile.BadZipFile,
        zlib.error,
        EOFError,
        RuntimeError,
        ArithmeticError,
        LookupError,
        TypeError,
        AttributeError,
        ValueError,
    ) as error:
        is_told = type(error) in (ValueError, zipfile.BadZipFile)
        cause = str(error)[:200] if is_told else "a part is missing, or has the wrong fields"
        raise BadInput(f"This is not a cnskb model, or it is damaged ({cause}). {_EXPORT_AGAIN}") from None


@dataclass(frozen=True)
class _Header:
    format: int


def _unpacked(file: bytes) -> bytes:
    """The same zip without compression. No more of a member is read than it claims to have."""
    plain = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(file)) as archive, zipfile.ZipFile(plain, "w") as copy:
        members = {member.filename: member for member in archive.infolist()}
        if len(members) > _MOST_MEMBERS or "model.json" not in members:
            raise ValueError("it is a zip of other files")
        if sum(one.file_size for one in members.values()) > MAX_UNPACKED_MB * MEGABYTE or any(
            one.file_size > MAX_JSON_MB * MEGABYTE for name, one in members.items() if name.endswith(".json")
        ):
            raise TooLarge(
                f"A model file may unpack to {MAX_UNPACKED_MB} MB, with {MAX_JSON_MB} MB in a JSON member, "
                f"and this one unpacks to more. {_EXPORT_AGAIN}"
            )
        for name, member in members.items():
            if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise ValueError("it is not packed with Deflate")
            with archive.open(member) as content:
                copy.writestr(name, content.read(member.file_size + 1))
        if (format := decode(_Header, copy.read("model.json").decode()).format) > FORMAT:
            raise BadInput(
                f"The model has format {format}, and this cnskb reads up to {FORMAT}. Upgrade cnskb."
            )
    return plain.getvalue()


def _check_task(task: StoredTask, findings: Findings) -> None:
    tree, found = task.parameters.tree, (*findings.discriminant_genes, *findings.enrichment)
    if (
        len(tree.parents) > MAX_CLASSES
        or len(found) > _MOST_FINDINGS
        or len(task.validations) > _MOST_VALIDATIONS
    ):
        raise ValueError("it has more classes, genes or validations than a task may have")
    if not tree.parents.keys() >= {
        *(gene.label for gene in findings.discriminant_genes),
        *(term.label for term in findings.enrichment),
        *task.definition.spellings.values(),
    }:
        raise ValueError("its genes are of other classes")
    for evaluation in (task.evaluation, *(one.evaluation for one in task.validations)):
        _check_evaluation(evaluation, tree)


def _check_evaluation(evaluation: Evaluation, tree: ClassTree) -> None:
    top = set(tree.children())
    if (
        not evaluation.per_class
        or not top >= evaluation.per_class.keys() | evaluation.confusion.keys()
        or not all(top | {""} >= row.keys() for row in evaluation.confusion.values())
        or evaluation.calls.keys() != tree.parents.keys()
    ):
        raise ValueError("its performance is of other classes")


def _of_groups(evaluation: Evaluation) -> Evaluation:
    """A small bin joins its neighbour. If it were dropped, subtraction would give it back."""
    bins: list[CalibrationBin] = []
    for one in evaluation.calibration:
        bins.append(_joined(bins.pop(), one) if bins and bins[-1].samples < FEWEST_PATIENTS else one)
    if len(bins) > 1 and bins[-1].samples < FEWEST_PATIENTS:
        bins.append(_joined(bins.pop(), bins.pop()))
    return replace(evaluation, calibration=tuple(bins))


def _joined(one: CalibrationBin, other: CalibrationBin) -> CalibrationBin:
    share = one.samples / (samples := one.samples + other.samples)
    return CalibrationBin(
        share * one.probability + (1 - share) * other.probability,
        share * one.right + (1 - share) * other.right,
        samples,
    )


def _with_todays_genes(model: TaskModel) -> TaskModel:
    """The graph describes only genes of this installation's catalogue."""
    return replace(model, features=load_catalogue().features([feature.name for feature in model.features]))


def _known_findings(findings: Findings) -> Findings:
    catalogue = load_catalogue()
    genes = catalogue.identifiers.rows
    return Findings(
        discriminant_genes=tuple(
            one for one in findings.discriminant_genes if one.entrez is None or one.entrez in genes
        ),
        enrichment=tuple(
            one
            for one in findings.enrichment
            if catalogue.functions.has(one.term) and all(gene in genes for gene in one.genes)
        ),
    )
