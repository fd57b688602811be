"""The published studies' tasks, and what is known about their use on new patients."""

from dataclasses import replace

from analytics.diagnosis.results import Diagnosis
from app.storage.documents import Question

POMEROY = "pomeroy-2002"
NORTHCOTT = "northcott-gse21140"
POSTED = "posted"
"""The study of all samples that were posted one by one."""

TUMOUR_TYPE = Question("tumour-type", "Tumour type", "tumour_type")
HISTOLOGY = Question("histology", "Medulloblastoma histology", "histology")
OUTCOME = Question("outcome", "Medulloblastoma outcome", "status")
SUBGROUP = Question("subgroup", "Medulloblastoma molecular subgroup", "subgroup")
TASK_IDS = {question.id for question in (TUMOUR_TYPE, HISTOLOGY, OUTCOME, SUBGROUP)}

CLASS_OF_DIAGNOSIS = {"malignant-glioma": "glioma"}
"""Benign gliomas fall into this class too, so its name must not claim a grade."""

MEDULLOBLASTOMA = "medulloblastoma"
MEDULLOBLASTOMA_TASKS = (HISTOLOGY.id, SUBGROUP.id)
HOW_TO_GET_SUBGROUP = (
    "For the molecular subgroup (WNT, SHH, Group3, Group4), run `cnskb fetch northcott` once."
)

CAVEATS = {
    TUMOUR_TYPE.id: "Grade is not assessed: benign gliomas also count as glioma. "
    "The WHO has withdrawn the diagnosis PNET.",
    HISTOLOGY.id: "This task makes no calls. It does well within its own cohort but fails on new patients: "
    "what it detects is SHH-like expression, which is common in desmoplastic tumours but not only in them.",
}
UNPROVEN = {HISTOLOGY.id}
"""Tasks that beat chance in cross-validation, yet fail on independent patients (docs/accuracy.md)."""

_WHAT_HISTOLOGY_SEES = {
    "desmoplastic": "which this sample has",
    "classic": "which this sample lacks",
    None: "and in this sample that is unclear",
}


def withhold_if_unproven(task_id: str, diagnosis: Diagnosis) -> Diagnosis:
    if task_id not in UNPROVEN or diagnosis.refusal not in (None, "uncertain", "unfamiliar"):
        return diagnosis
    reason = (
        "Histology cannot be told reliably from expression in new patients. "
        f"What this task does see is SHH-like expression, {_WHAT_HISTOLOGY_SEES[diagnosis.call]}."
    )
    return replace(diagnosis, call=None, reason=reason, refusal="uncertain")
