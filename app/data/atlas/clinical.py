"""The clinical data of the atlas's studies, under one set of column names, units and values.

Only what a study recorded is kept. GlioVis's subtypes and G-CIMP status are predicted from expression.
"""

import re
from collections.abc import Mapping

Cells = Mapping[str, str]

_DAYS_IN_YEAR = 365.25
# Each number's columns in the sources, with the factor that converts them.
_NUMBERS = {
    "age_years": {"Age": 1, "age_at_diagnosis_days": 1 / _DAYS_IN_YEAR},
    "os_months": {"survival": 1, "OS_days": 12 / _DAYS_IN_YEAR},
    "pfs_months": {"EFS_days": 12 / _DAYS_IN_YEAR},
}
_AGES_IN_MONTHS = {"mascelli"}

_TEXTS = {
    "site": ("Tumor_location", "Location", "brain_location", "lesion_site", "CNS_region"),
    "age_group": ("Age_group", "age_band"),
    "methylation_subgroup": ("Methylation_Subgroup_dkfz", "Methylation_subgroup"),
    "molecular_group": ("molecular_subtype",),
}

_MUTATION = {"mutant": "Mutant", "wildtype": "Wild-type"}
_YES_NO = {"yes": "YES|Y|Positive|1", "no": "NO|N|Negative|0"}
# Each category's columns in the sources, and the pattern of each value. The first to match a cell is taken.
_CATEGORIES: dict[str, tuple[tuple[str, ...], dict[str, str]]] = {
    "sex": (("Gender", "reported_gender", "sex"), {"male": "(?i)m(ale)?", "female": "(?i)f(emale)?"}),
    "grade": (("Grade", "published"), {"1": "I", "2": "II|.* G2", "3": "III|.* G3", "4": "IV|.* G4"}),
    "status": (("status", "OS_status"), {"dead": r"1(\.0)?|DECEASED", "alive": r"0(\.0)?|LIVING"}),
    "pfs_event": (
        ("EFS_event_type", "Progression_status"),
        {"no": r"Not Applicable|0(\.0)?", "yes": r"(Progressive|Recurrence|Deceased|Second).*|1(\.0)?"},
    ),
    "occurrence": (
        ("Recurrence", "tumor_descriptor"),
        {
            "primary": "Primary|Diagnosis",
            "recurrent": "Recurren(t|ce)|Progressive",
            "autopsy": "Deceased",
            "second malignancy": "Second Malignancy",
        },
    ),
    "resection": (
        ("extent_of_tumor_resection",),
        {"gross total": "Gross.*", "partial": "Partial.*", "biopsy": "Biopsy.*"},
    ),
    "first_treatment": (("Treatment",), {"radiotherapy": "RT", "chemotherapy": "CT"}),
    "response": (("Response",), _YES_NO),
    "h3_k27": (
        ("H3F3A_status", "H3.3_status", "published", "molecular_subtype"),
        {"mutant": "K27M|.*H3 K28.*", "wildtype": "Wild-type|G34.|.*H3 (wildtype|G35).*"},
    ),
    "h3_g34": (
        ("H3F3A_status", "H3.3_status", "published", "molecular_subtype"),
        {"mutant": "G34.|.*H3 G35.*", "wildtype": "Wild-type|K27M|.*H3 (wildtype|K28).*"},
    ),
    "idh": (
        ("IDH_status", "IDH1_status", "published", "molecular_subtype", "integrated_diagnosis"),
        {"mutant": r"Mutant|IDHmut.*|.*, IDH(,.*)?", "wildtype": "Wild-type|IDHwt.*|.*IDH-wildtype.*"},
    ),
    "1p19q": (
        ("co_del_1p_19q", "published"),
        {"codeleted": "Yes|IDHmut-codel.*", "intact": "IDHmut-non-codel.*"},
    ),
    # A duplication at BRAF is the mark of its fusion with KIAA1549. Some tumours have both alterations.
    "braf": (
        ("BRAF_status", "MAPK_hit_detailed", "molecular_subtype"),
        {
            "fusion and mutant": "Duplicated/Mutant|.*fusion.*V600E",
            "fusion": "Duplicated|.*BRAF fusion.*|.*KIAA1549-BRAF.*",
            "mutant": "Mutant|.*BRAF (V600E|ins).*",
            "wildtype": "Wild-type|None identified|(LGG|GNG|SEGA), wildtype",
        },
    ),
    "mgmt": (("MGMT_status",), {"methylated": "M", "unmethylated": "U"}),
    "tp53": (("TP53_status",), _MUTATION),
    "atrx_daxx": (("ATRX_DAXX_status",), _MUTATION),
    "cic": (("CIC_status",), _MUTATION),
    "egfr_viii": (("EGFRVIII_status",), _YES_NO),
    "egfr_amplification": (("EGFR_Amplification",), _YES_NO),
    "pdgfra_amplification": (("PDGFRA_Amplification",), _YES_NO),
    "cdkn2a_deletion": (("CDKN2A_Deletion",), _YES_NO),
    "chr7_gain": (("Chr7_Gain",), _YES_NO),
    "chr10_loss": (("Chr10_Loss",), _YES_NO),
}


def attributes(cohort: str, published: str, cells: Cells) -> dict[str, str]:
    """From a sample's published label, and its cells in its study's clinical table."""
    cells, found = {**cells, "published": published}, {}
    for name, factors in _NUMBERS.items():
        for column in factors.keys() & cells.keys():
            factor = 1 / 12 if column == "Age" and cohort in _AGES_IN_MONTHS else factors[column]
            found[name] = f"{round(float(cells[column]) * factor, 2):g}"
    for name, columns in _TEXTS.items():
        if text := next(filter(None, map(cells.get, columns)), None):
            found[name] = text
    for name, (columns, patterns) in _CATEGORIES.items():
        texts = (cells[column] for column in columns if column in cells)
        values = (value for text in texts for value in patterns if re.fullmatch(patterns[value], text))
        if value := next(values, None):
            found[name] = value
    if "site" in found:
        found["site"] = found["site"].lower()
    return found
