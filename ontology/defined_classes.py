"""The classes of samples that follow from clinical attributes.

The schema turns each into an OWL definition, and the graph holds the members that a reasoner would find.
A condition asks for a class of values, never for one value: nominals would make reasoning slow.
"""

from collections.abc import Iterable
from typing import NamedTuple

from ontology.diagnoses import diagnoses
from ontology.terms import TERMS


class DefinedClass(NamedTuple):
    definition: str
    conditions: dict[str, str]  # property -> the class of its value


_MEDULLOBLASTOMA = {"has_diagnosis": "MedulloblastomaDiagnosis"}
_METASTATIC = {"has_chang_m_stage": "MetastaticStage"}

SAMPLE_CLASSES = {
    "MedulloblastomaSample": DefinedClass("A sample diagnosed as medulloblastoma.", _MEDULLOBLASTOMA),
    "EmbryonalTumourSample": DefinedClass(
        "A sample diagnosed as an embryonal tumour.", {"has_diagnosis": "EmbryonalDiagnosis"}
    ),
    "SampleWithWithdrawnDiagnosis": DefinedClass(
        "A sample whose diagnosis the WHO no longer recognises.", {"has_diagnosis": "WithdrawnDiagnosis"}
    ),
    "MetastaticSample": DefinedClass("A sample from a patient of Chang stage M1 to M4.", _METASTATIC),
    "MetastaticMedulloblastomaSample": DefinedClass(
        "A medulloblastoma sample from a patient of Chang stage M1 to M4.", _MEDULLOBLASTOMA | _METASTATIC
    ),
    "InfantSample": DefinedClass("A sample from a patient under 3 years old.", {"has_age_range": "Infancy"}),
    "AdultSample": DefinedClass("A sample from a patient of 18 or older.", {"has_age_range": "Adulthood"}),
}


def sample_classes(values: Iterable[str | None], diagnosed: Iterable[str]) -> list[str]:
    """The defined classes of a sample that has these terms as its attributes, and these diagnoses."""
    kinds = {kind for id in values if id for kind in TERMS[id].also}
    kinds |= {kind for id in diagnosed for kind in (diagnoses()[id].class_name, *diagnoses()[id].also)}
    return [name for name, defined in SAMPLE_CLASSES.items() if kinds.issuperset(defined.conditions.values())]
