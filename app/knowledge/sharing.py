"""A task as a shareable model: statistics of whole classes, with its performance and its genes."""

import io
import zipfile
import zlib
from dataclasses import dataclass, replace

import numpy as np
from pydantic import ValidationError

from analytics.diagnosis.model import CENTROIDS, Parameters, TaskModel
from analytics.diagnosis.model_file import FORMAT, check_shareable, read_model, write_model
from analytics.evaluation.performance import Evaluation, Validation
from analytics.findings import Findings
from analytics.models.centroid_fit import FEWEST_PATIENTS
from app.errors import BadInput, TooLarge
from app.genes.catalogue import load_catalogue
from app.storage.documents import StoredTask, TaskDefinition, decode, encode
from ontology import facts

MAX_MODEL_MB, MAX_UNPACKED_MB = 64, 256


@dataclass(frozen=True)
class SharedTask:
    """The `task.json` of a model file. `left_out` names the classes of too few patients."""

    title: str
    data_digest: str
    evaluation: Evaluation
    findings: Findings
    validations: tuple[Validation, ...] = ()
    left_out: tuple[str, ...] = ()


def model_file(task: StoredTask, model: TaskModel, findings: Findings) -> bytes:
    """Curves and networks stay behind: the first show single patients, and the second rest on one cohort."""
    shared = SharedTask(
        task.definition.title,
        task.model.data_digest,
        _of_groups(task.evaluation),
        Findings(discriminant_genes=findings.discriminant_genes, enrichment=findings.enrichment),
        tuple(replace(one, evaluation=_of_groups(one.evaluation)) for one in task.validations),
        task.left_out,
    )
    return write_model(replace(model.shareable(), parameters=task.parameters), encode(shared).encode())


def read_shared(file: bytes, task_id: str) -> tuple[StoredTask, TaskModel, Findings]:
    """Of a file that is known to be sound."""
    model = read_model(file)
    with zipfile.ZipFile(io.BytesIO(file)) as archive:
        shared = decode(SharedTask, archive.read("task.json").decode())
    top = model.parameters.top
    run = facts.Model(task_id, "", CENTROIDS, {}, "", shared.data_digest, top.beats_chance, top.classes)
    definition = TaskDefinition(task_id, shared.title, (), ())
    genes = tuple(replace(gene, task=task_id) for gene in shared.findings.discriminant_genes)
    task = StoredTask(
        definition,
        run,
        model.parameters,
        shared.evaluation,
        validations=shared.validations,
        left_out=shared.left_out,
    )
    return task, model, Findings(discriminant_genes=genes, enrichment=shared.findings.enrichment)


def read_upload(file: bytes, task_id: str) -> tuple[StoredTask, TaskModel, Findings]:
    """A user's file is held to its limits and its format, and must answer once, before it is believed."""
    if len(file) > MAX_MODEL_MB * 2**20:
        raise TooLarge(
            f"A model file may have {MAX_MODEL_MB} MB, and this has more. Export it again with `cnskb "
            "model export`."
        )
    try:
        with zipfile.ZipFile(io.BytesIO(file)) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_MB * 2**20:
                raise TooLarge(
                    f"A model file may unpack to {MAX_UNPACKED_MB} MB, and this one unpacks to more."
                )
            if (format := decode(_Header, archive.read("model.json").decode()).format) > FORMAT:
                raise BadInput(
                    f"The model has format {format}, and this cnskb reads up to format {FORMAT}. Upgrade "
                    "cnskb."
                )
        task, model, findings = read_shared(file, task_id)
        parameters = decode(Parameters, encode(model.parameters))
        check_shareable(model := replace(model, parameters=parameters))
        if not {gene.label for gene in findings.discriminant_genes} <= parameters.tree.parents.keys():
            raise ValueError("its genes are of other classes")
        return replace(task, parameters=parameters), _with_todays_genes(model), _known_findings(findings)
    except (
        zipfile.BadZipFile,
        zlib.error,
        EOFError,
        NotImplementedError,
        RuntimeError,
        LookupError,
        TypeError,
        AttributeError,
        ValueError,
        np.linalg.LinAlgError,
    ) as error:
        cause = (
            "it has the wrong fields"
            if isinstance(error, ValidationError | TypeError | AttributeError)
            else str(error)[:200]
        )
        raise BadInput(
            f"This is not a cnskb model, or it is damaged ({cause}). Export it again with `cnskb model "
            "export`."
        ) from None


@dataclass(frozen=True)
class _Header:
    format: int


def _of_groups(evaluation: Evaluation) -> Evaluation:
    return replace(
        evaluation, calibration=tuple(one for one in evaluation.calibration if one.samples >= FEWEST_PATIENTS)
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
