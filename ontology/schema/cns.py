"""The CNS ontology: samples, genes and clinical attributes, after Wang (2008, section 4.5)."""

import owlready2 as owl

from ontology.defined_classes import SAMPLE_CLASSES
from ontology.schema.findings import add_findings
from ontology.schema.module import Module
from ontology.terms import TERMS
from ontology.vocabulary import CNS_ONTOLOGY, obo_iri

_THESIS_NAMES = {
    "Gene": "gene bank",
    "CommonInformation": "common information of samples",
    "Diagnosis": "types of CNS",
    "TumourSubtype": "subtype",
    "Sex": "gender",
    "VitalStatus": "current status",
}
_BIOLINK_NAMES = {
    "Sample": "MaterialSample",
    "Patient": "Case",
    "Gene": "Gene",
    "Cohort": "Cohort",
    "ClinicalAttribute": "ClinicalAttribute",
    "Sex": "BiologicalSex",
    "Chemotherapy": "Drug",
    "is_discriminant_for": "biomarker_for",
    "has_discriminant_gene": "has_biomarker",
}


def build_cns(bgo: Module) -> Module:
    cns = Module(
        CNS_ONTOLOGY,
        title="CNS tumour ontology",
        description="Samples of central nervous system tumours, their clinical attributes, and the genes "
        "that matter for each sample and class. For research, not for clinical use. "
        "The licence covers the schema: data keep the terms of their sources.",
        imports=bgo,
    )
    _samples(cns)
    _genes(cns, bgo)
    _clinical_classes(cns)
    _clinical_relations(cns, bgo)
    _tasks(cns)
    add_findings(cns, bgo)
    _clinical_values(cns)
    for name, (definition, conditions) in SAMPLE_CLASSES.items():
        restrictions = [cns[relation].some(cns[kind]) for relation, kind in conditions.items()]
        cns.define(cns.kind(name, definition, cns["Sample"]), cns["Sample"], *restrictions)
    top = "Patient Sample Cohort Gene Feature ClinicalAttribute NamedValue"
    top += " Task TaskClass Analysis Dataset Finding"
    in_bgo = "BrainOrganisationAndFunction Gene Protein GeneCategory Model"
    cns.disjoint(*(cns[name] for name in top.split()), *(bgo[name] for name in in_bgo.split()))
    for name, synonym in _THESIS_NAMES.items():
        cns.synonyms(cns[name], synonym)
    for name, like in _BIOLINK_NAMES.items():
        cns.like_biolink(cns[name], like)
    return cns


def _samples(cns: Module) -> None:
    specimen = cns.reuse(
        "obo:OBI_0001479", "specimen from organism", "Material taken from a living thing for study."
    )
    sample = cns.kind("Sample", "A specimen whose gene expression was measured.", specimen)
    entity = cns.reuse("prov:Entity", "entity", "A thing whose origin can be recorded.")
    cohort = cns.kind("Cohort", "One matrix of expression values over samples of a study.", entity)
    cns.relation(
        "in_cohort",
        sample,
        cohort,
        "Relates a sample to a cohort that holds it.",
        inverse=("has_member", "Relates a cohort to one of its samples."),
    )
    cns.relation(
        "has_patient",
        sample,
        cns.kind("Patient", "A person who gave one or more of a study's samples."),
        "Relates a sample to the person who gave it.",
        owl.FunctionalProperty,
        inverse=("has_sample", "Relates a patient to one of their samples."),
    )
    cns.values(cns["Patient"], str, patient_name="What the sample table calls the patient.")
    cns.values(sample, str, study="The study within which the sample's name is unique.")
    cns.values(cohort, str, cohort_study="The study whose samples the cohort holds.")
    cns.values(
        cohort, int, sample_count="The number of its samples.", feature_count="The number of its features."
    )
    cns.values(entity, str, digest="A hash of the data, which changes whenever they do.")

    named = cns.kind("NamedValue", "A name and a value for which the ontology has no property of its own.")
    cns.values(named, str, name="The name of a column, setting or measure, as its author wrote it.")
    cns.values(named, str, text="A value that is text.")
    cns.values(named, float, number="A value that is a number.")
    cns.relation("has_attribute", sample, named, "Relates a sample to a further column of its table.")


def _genes(cns: Module, bgo: Module) -> None:
    gene = cns.kind(
        "Gene",
        "A gene that matters for some sample or class.",
        cns.world[obo_iri("SO:0000704")],
        label="CNS gene",
    )
    cns.kind("UnidentifiedGene", "A placeholder for the gene behind a feature that maps to none.", gene)
    cns.values(gene, str, symbol="The gene's official symbol.", entrez_id="The gene's id in NCBI Gene.")
    feature = cns.kind(
        "Feature", "A row of an expression matrix: a probe or a gene id, under the name given."
    )
    cns.relation(
        "measures",
        feature,
        gene,
        "Relates a feature to its gene.",
        owl.FunctionalProperty,
        inverse=("is_measured_by", "Relates a gene to a feature that measures it."),
    )
    cns.relation(
        "has_BGO_document",
        gene,
        bgo["Gene"],
        "Relates a gene to its record in the Brain-Gene Ontology.",
        owl.FunctionalProperty,
        inverse=(
            "is_BGO_document_of",
            "Relates a record in the Brain-Gene Ontology to its gene in this one.",
        ),
    )
    cns.relation(
        "has_important_gene",
        cns["Sample"],
        gene,
        "Relates a sample to one of the ten genes that speak most for its most probable class "
        "at some level, in a task that beats chance.",
        inverse=("is_important_gene_of", "Relates a gene to a sample for which it is important."),
    )


def _clinical_classes(cns: Module) -> None:
    clinical = cns.kind("ClinicalAttribute", "A value that describes a sample or the patient who gave it.")
    common = cns.kind(
        "CommonInformation", "A clinical attribute of the patient or of the disease's extent.", clinical
    )
    treatment = cns.kind("TreatmentInformation", "A clinical attribute that names a treatment.", clinical)
    diagnosis = cns.kind("Diagnosis", "A clinical attribute that says what tissue a sample is.", clinical)
    cns.disjoint(common, treatment, diagnosis)
    cns.kind("Chemotherapy", "A drug given against a tumour.", treatment)

    sex = cns.kind("Sex", "The recorded biological sex of a patient.", common)
    cns.match(sex, "PATO:0000047")
    age = cns.kind("AgeRange", "A band of the patient's age at diagnosis.", common)
    status = cns.kind("VitalStatus", "Whether a patient was living at the last follow-up.", common)
    stage = cns.kind(
        "ChangStage", "A stage of medulloblastoma in Chang's system.", common, label="Chang stage"
    )
    grade = cns.kind("Grade", "A tumour's grade in the WHO's classification.", common)
    alteration = cns.kind("MolecularAlteration", "A change in a tumour's genome or histones.", common)
    cns.disjoint(sex, age, status, stage, grade, alteration)
    cns.disjoint(
        cns.kind("Infancy", "An age range that lies below 3 years.", age),
        cns.kind("Adulthood", "An age range that lies at or above 18 years.", age),
    )
    t_stage = cns.kind("ChangTStage", "A Chang stage of the primary tumour.", stage, label="Chang T stage")
    m_stage = cns.kind("ChangMStage", "A Chang stage of metastasis.", stage, label="Chang M stage")
    cns.disjoint(t_stage, m_stage)
    cns.kind("MetastaticStage", "A Chang M stage in which the tumour has spread.", m_stage)

    tumour_type = cns.kind("TumourType", "A diagnosis of a main type of tumour, or of none.", diagnosis)
    subtype = cns.kind("TumourSubtype", "A diagnosis that is finer than a tumour type.", diagnosis)
    cns.disjoint(tumour_type, subtype)
    normal = cns.kind("NormalTissue", "A diagnosis of tissue without tumour.", tumour_type)
    # triples/clinical.py writes the tree of diagnoses.
    cns.disjoint(normal, cns.declare("NeoplasmDiagnosis"))
    cns.declare("EmbryonalDiagnosis")
    cns.declare("MedulloblastomaDiagnosis")
    cns.kind("WithdrawnDiagnosis", "A diagnosis that the WHO classification no longer has.", diagnosis)
    cns.disjoint(
        cns.kind("Histology", "A subtype that is seen under the microscope.", subtype),
        cns.kind("MolecularSubgroup", "A subtype that is seen in molecular data.", subtype),
    )


def _clinical_relations(cns: Module, bgo: Module) -> None:
    sample = cns["Sample"]
    for name, kind, meaning in (
        (
            "has_diagnosis",
            "Diagnosis",
            "its recorded, never predicted, diagnosis, and to every one above that",
        ),
        ("has_grade", "Grade", "its tumour's recorded grade"),
        (
            "has_alteration",
            "MolecularAlteration",
            "an alteration that was recorded, or that its diagnosis requires",
        ),
        ("lacks_alteration", "MolecularAlteration", "an alteration that was looked for and not found"),
        ("has_inferred_alteration", "MolecularAlteration", "an alteration that only its expression suggests"),
        ("has_tumour_type", "TumourType", "its recorded, never predicted, tumour type"),
        ("has_tumour_subtype", "TumourSubtype", "a recorded, never predicted, subtype"),
        ("has_sex", "Sex", "its patient's sex"),
        ("has_age_range", "AgeRange", "its patient's age range"),
        ("has_status", "VitalStatus", "its patient's recorded vital status"),
        ("has_chang_t_stage", "ChangTStage", "the stage of its primary tumour"),
        ("has_chang_m_stage", "ChangMStage", "its patient's stage of metastasis"),
        ("has_chemotherapy", "Chemotherapy", "a drug that its patient was given"),
    ):
        several = kind in ("Diagnosis", "TumourSubtype", "MolecularAlteration", "Chemotherapy")
        traits = [] if several else [owl.FunctionalProperty]
        cns.relation(name, sample, cns[kind], f"Relates a sample to {meaning}.", *traits)
    cns.values(
        sample,
        float,
        age_months="The patient's age at diagnosis, in months.",
        followup_months="The months from diagnosis to death or to the last follow-up.",
    )
    cns.relation(
        "has_site", sample, bgo["BrainRegion"], "Relates a sample to the site that it was taken from."
    )
    diagnosis, alteration = cns["Diagnosis"], cns["MolecularAlteration"]
    cns.relation("implies", diagnosis, diagnosis, "Relates a diagnosis to itself, and to every one above it.")
    cns.relation("requires_alteration", diagnosis, alteration, "Relates a diagnosis to what defines it.")
    cns.relation("subtype_of", cns["TumourSubtype"], cns["TumourType"], "Relates a subtype to its type.")
    cns.relation("arises_in", cns["Diagnosis"], bgo["BrainRegion"], "Relates a diagnosis to its usual site.")


def _clinical_values(cns: Module) -> None:
    individuals = [cns.individual(term) for term in TERMS.values()]
    with cns.ontology:
        owl.AllDifferent(individuals)


def _tasks(cns: Module) -> None:
    sample, gene = cns["Sample"], cns["Gene"]
    task = cns.kind("Task", "A question that can be asked of a new sample: cohorts and their labels.")
    label = cns.kind("TaskClass", "A value of a task's label, in its author's spelling.")
    cns.relation(
        "class_of",
        label,
        task,
        "Relates a class to its task.",
        owl.FunctionalProperty,
        inverse=("has_class", "Relates a task to one of its classes."),
    )
    cns.relation(
        "denotes", label, cns["ClinicalAttribute"], "Relates a class to the term that it stands for."
    )
    cns.relation("has_parent_class", label, label, "Relates a class to the one above it in its task's tree.")
    cns.relation("has_reference", task, cns["Cohort"], "Relates a task to a cohort that it learns from.")
    cns.relation("has_metric", task, cns["NamedValue"], "Relates a task to a leak-free measure of it.")
    observed = cns.relation(
        "has_observed_class", sample, label, "Relates a sample to the class that people recorded for it."
    )
    cns.relation(
        "has_predicted_class",
        sample,
        label,
        "Relates a sample to a class that a model called with confidence.",
    )
    cns.define(
        cns.kind("LabelledSample", "A sample with an observed class in some task.", sample),
        sample,
        observed.some(label),
    )
    discriminant_for = cns.relation(
        "is_discriminant_for",
        gene,
        label,
        "Relates a gene to a class for many of whose samples it is important in one direction, "
        "and for few others, in a task that beats chance.",
        inverse=("has_discriminant_gene", "Relates a class to a gene that is discriminant for it."),
    )
    cns.define(
        cns.kind("DiscriminantGene", "A gene that is discriminant for some class.", gene),
        gene,
        discriminant_for.some(label),
    )
