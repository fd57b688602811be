"""A small knowledge base with every kind of fact, real genes, and names as awkward as users' get."""

import csv
from dataclasses import replace
from pathlib import Path

from analytics.diagnosis.results import ArmDeviation, Diagnosis, ImportantGene
from analytics.evaluation.performance import Evaluation, Validation
from analytics.features import Feature
from analytics.findings import (
    AgreedGene,
    DiscriminantGene,
    Edge,
    Enrichment,
    Findings,
    GeneCount,
    Hub,
    MethodScore,
    Network,
    PanelPoint,
    SurvivalGroup,
    SurvivalPoint,
    SurvivalTest,
    Treatment,
    TreatmentGroup,
)
from analytics.models.assessment import Coverage
from app.data.tables import FOLDER
from app.genes.catalogue import load_catalogue
from ontology import facts
from ontology.triples import module_chunks, render
from ontology.vocabulary import PREFIXES

ADDITIONS = Path(__file__).with_name("additions.ttl").read_bytes()
_CLASSES = (FOLDER / "atlas" / "classes.tsv").read_text("utf-8").splitlines()
ATLAS = {row["class"]: row for row in csv.DictReader(_CLASSES, delimiter="\t")}
HEADER = "".join(f"@prefix {name}: <{iri}> .\n" for name, iri in PREFIXES.items())
AWKWARD = 'a "b" <c> & \\d %41 #?/..\t\n\r\x00\x1b\x85\u2028\ufffe 髄芽腫 ورم 🧠'
TASK = f"mine-{AWKWARD}"
INSM1 = Feature("M93119_at", "3642", "INSM1")
NTRK3 = Feature("U05012_s_at", "4916", "NTRK3")
GFAP = Feature("GFAP", "2670", "GFAP")
UNMAPPED = Feature(AWKWARD)


def model(task=TASK, classes=("GBM", AWKWARD), *, version="v2", reliable=True):
    settings = {"k": 5, "selector": "ova-snr", AWKWARD: 0.5, "tuned": True}
    return facts.Model(task, version, "ova-wwknn", settings, AWKWARD, "abc123", reliable, classes)


def prediction(of, best, genes, *, out_of_fold=True):
    """`genes` are (feature, direction) pairs, best first."""
    important = tuple(
        ImportantGene(gene.name, gene.symbol, gene.gene, n, 1 / n, way)
        for n, (gene, way) in enumerate(genes, 1)
    )
    diagnosis = Diagnosis(
        best=best,
        call=best,
        path=(best,),
        diagnosis=best,
        probabilities={best: 0.9},
        classes=of.classes,
        important_genes=important,
        coverage=Coverage(4, 4, 4, 4),
        out_of_fold=out_of_fold,
    )
    return facts.Prediction(of, diagnosis)


def sample(id, label, genes, *, of=None, best=None, attributes=None, out_of_fold=True):
    of = of or model()
    made = prediction(of, best or label, genes, out_of_fold=out_of_fold)
    return facts.Sample(
        id, f"{id} {AWKWARD}", AWKWARD, (AWKWARD,), attributes or {}, {of.task: label}, (made,)
    )


def findings(label, reliable=True, task=TASK):
    curve = tuple(SurvivalPoint(month + 0.25, 1 - month / 100, 60 - month) for month in range(60))
    groups = (SurvivalGroup("high", 60, 40, 50.0, curve), SurvivalGroup("low", 1, 1, 17.75))
    arms = (
        TreatmentGroup(True, "alive", 9, (GeneCount(INSM1, "up", 6),)),
        TreatmentGroup(True, "dead", 1, (GeneCount(GFAP, "up", 1),)),
    )
    edges = (Edge(INSM1, NTRK3, 0.9, 0.01), Edge(INSM1, UNMAPPED, -0.8, 0.6))
    return Findings(
        (
            DiscriminantGene(
                task,
                label,
                INSM1.name,
                "INSM1",
                "3642",
                "up",
                0.75,
                0.125,
                snr=1 / 3,
                p_value=1e-300,
                studies=2,
            ),
            DiscriminantGene(task, label, AWKWARD, None, None, "down", 0.5, 0.0),
        ),
        (
            Enrichment(
                label,
                "GO:0022008",
                "neurogenesis",
                ("INSM1", "NTRK3"),
                2,
                9,
                99,
                11.0,
                0.01,
                0.02,
                genes=("3642", "4916"),
            ),
        ),
        (SurvivalTest("gene", "NTRK3", groups, 4.2, 0.04, 0.1, NTRK3, AWKWARD, reliable=reliable),),
        (Treatment(("etoposide", AWKWARD), True, arms, 0.5),),
        (Network(label, (Hub(INSM1, 1.0), Hub(UNMAPPED, 0.5)), edges),),
    )


def task(of):
    return facts.Task(
        of.task, AWKWARD, of.classes, of, {"accuracy": 0.9}, findings(of.classes[1], of.reliable, of.task)
    )


def atlas_model(*cohorts):
    top = tuple(id for id, row in ATLAS.items() if not row["parent"])
    return facts.Model("cns", "v1", "centroid", {}, "", "abc123", True, top, cohorts)


def atlas_task(of, genes=(), validations=()):
    parents, names = ({id: row[column] for id, row in ATLAS.items()} for column in ("parent", "name"))
    return facts.Task("cns", "Atlas", of.classes, of, {}, Findings(genes), parents, names, validations)


def atlas_path(label):
    return [*atlas_path(ATLAS[label]["parent"]), label] if label else []


def atlas_prediction(of, label, genes, *, out_of_fold=True, arms=(), unsure=False):
    """`genes` has a list of features for each level. If `unsure`, the last level makes no call."""
    levels = [
        replace(
            prediction(of, call, [(gene, "up") for gene in features], out_of_fold=out_of_fold).diagnosis,
            level=ATLAS[call]["parent"] or None,
        )
        for call, features in zip(atlas_path(label), genes, strict=False)
    ]
    if unsure:
        levels[-1] = replace(levels[-1], call=None, reason="unsure")
    path = tuple(level.call for level in levels if level.call)
    return facts.Prediction(
        of, replace(levels[0], path=path, diagnosis=path[-1], subtasks=tuple(levels[1:]), arms=arms)
    )


def atlas():
    """A task whose classes form a tree, with no cohort, and a sample that it diagnosed."""
    of, arms = atlas_model(), (ArmDeviation("1p", -0.4, "loss"),)
    made = atlas_prediction(of, "oligodendroglioma", [[GFAP]] * 4, out_of_fold=False, arms=arms)
    measured = Evaluation(
        samples=19,
        accuracy=0.9,
        accuracy_interval=(0.75, 1.0),
        balanced_accuracy=0.85,
        balanced_accuracy_interval=(0.7, 1.0),
        auc=None,
        brier=0.1,
        per_class={},
        confusion={},
        protocol="",
        call_rate=0.8,
        call_rate_interval=(0.6, 0.9),
        call_accuracy=None,
        permutation_p=0.005,
        beats_chance=True,
    )
    validation = Validation("mine", "label", of.version, measured, (), 0, ())
    return [
        atlas_task(of, validations=(validation,)),
        facts.Cohort("mine", "mine", 19, 4, "abc123", "mine.tsv"),
        facts.Sample("new", "new", "posted", predictions=(made,)),
    ]


def fetched_atlas():
    """The same with a cohort: each sample's name, recorded class, called class and further cells."""
    of = atlas_model("fetched")
    rows = (
        ("agrees", "medulloblastoma-group3", "medulloblastoma-group3", {}),
        ("wrong type", "ependymoma", "glioblastoma", {}),
        ("wrong group", "medulloblastoma-group4", "medulloblastoma-group3", {}),
        ("finer", "diffuse-glioma", "glioblastoma", {}),
        ("wider", "rhabdoid-shh", "rhabdoid", {"age_years": "1"}),
        ("pontine", "midline-glioma-h3-k27", "midline-glioma-h3-k27", {"site": "pons"}),
    )
    genes = tuple(
        DiscriminantGene(
            "cns", label, symbol, symbol, entrez, "up", 0.5, 0.0, studies=5, studies_agreeing=agreeing
        )
        for label, symbol, entrez, agreeing in (
            ("glioma", "GFAP", "2670", 5),
            ("glioma", "NTRK3", "4916", 2),
            ("medulloblastoma", "INSM1", "3642", 3),
        )
    )
    return [
        atlas_task(of, genes),
        *(
            facts.Sample(
                name, name, "fetched", (), cells, {"cns": label}, (atlas_prediction(of, call, [[GFAP]] * 4),)
            )
            for name, label, call, cells in rows
        ),
    ]


def everything():
    current, chance = model(), model("fate", ("alive", "dead"), reliable=False)
    infant = {
        "Tumor type": "MB",
        "M.Stage": "M3",
        "age_months": "8",
        "chemo": "VP-16 + 新薬",
        AWKWARD: AWKWARD,
    }
    findings_of_s2 = {"histology": "Gliosarcoma", "grade": "IV", "site": "pons", "idh": "WT", "BRAF": "V600E"}
    score = MethodScore("svm", "snr", 0.8, 0.7, (0.6, 0.9), 0.3)
    point = PanelPoint(2, 0.8, (0.7, 0.9))
    return [
        facts.Cohort(AWKWARD, AWKWARD, 5, 4, "abc123", AWKWARD),
        sample("s1", AWKWARD, [(INSM1, "up"), (UNMAPPED, "down")], attributes=infant),
        sample("s2", "GBM", [(GFAP, "up")], attributes={"age (years)": "61", "Gender": "F"} | findings_of_s2),
        sample("s3", "GBM", [(GFAP, "up")], of=model(version="v1"), out_of_fold=False),
        sample("s4", "alive", [(NTRK3, "down")], of=chance, best="dead", attributes={"diagnosis": "PNET"}),
        task(current),
        task(chance),
        facts.TaskComparison(
            AWKWARD, (score,), (AgreedGene(INSM1, ("snr", "hits")),), 0.5, task=TASK, model=current
        ),
        facts.TaskPanel(
            AWKWARD, "ova-snr", (INSM1, NTRK3), 0.8, 0.85, (point,), (0.7, 0.9), task=TASK, model=current
        ),
    ]


def chunks_of(given):
    """The schema, these facts and all that they need, as (owner, triples)."""
    chunks, pending = {chunk.owner: chunk.triples for chunk in module_chunks()}, list(given)
    while pending:
        if (fact := pending.pop()).owner not in chunks:
            chunk = render(fact, load_catalogue())
            chunks[chunk.owner] = chunk.triples
            pending.extend(chunk.needs)
    return list(chunks.items())
