"""How often second opinions are right, wrong or unsure on tumours from other platforms.

Uses the tumour-type task of the data folder in CNSKB_DATA_DIR, and the cohorts in CNSKB_TEST_DATA.
"""

import os
from collections import Counter
from pathlib import Path

from analytics import CLASSIFIERS
from app.cli.output import table
from app.knowledge.base import KnowledgeBase
from app.settings import Settings

TUMOURS = {
    "atrt_johann2016": "rhabdoid",
    "gbm_sturm2012": "glioma",
    "glioma_freije2004": "glioma",
    "mb_northcott2011": "medulloblastoma",
    "mb_gse109401": "medulloblastoma",
    "mb_openpbta_rnaseq_20": "medulloblastoma",
}
VERDICTS = ("right", "wrong", "unsure")


def main() -> None:
    counts: Counter[tuple[str, str]] = Counter()
    with KnowledgeBase(Settings()) as kb:
        for cohort, truth in TUMOURS.items():
            path = Path(os.environ["CNSKB_TEST_DATA"], "cohorts", cohort, "expression.tsv.gz")
            samples = kb.diagnoses.read(path)
            for one in kb.diagnoses.diagnose(samples, "tumour-type", second_opinions=CLASSIFIERS[1:]):
                for opinion in one.second_opinions:
                    verdict = {truth: "right", None: "unsure"}.get(opinion.best, "wrong")
                    groups = ("all", "called" if one.call else "uncertain", cohort, opinion.classifier)
                    counts.update((group, verdict) for group in groups)
    rows = []
    for group in ("all", "called", "uncertain", *TUMOURS, *CLASSIFIERS[1:]):
        if total := sum(counts[group, verdict] for verdict in VERDICTS):
            rows.append((group, total, *(f"{counts[group, verdict] / total:.1%}" for verdict in VERDICTS)))
    table(("", "opinions", *VERDICTS), rows)


if __name__ == "__main__":
    main()
