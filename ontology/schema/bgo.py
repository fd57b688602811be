"""The Brain-Gene Ontology module: the brain, its genes, and models of them."""

import owlready2 as owl

from ontology.schema.module import Entity, Module
from ontology.terms import BGO_TERMS
from ontology.vocabulary import BGO_ONTOLOGY


def build_bgo() -> Module:
    bgo = Module(
        BGO_ONTOLOGY,
        title="Brain-Gene Ontology (reconstruction)",
        description="Brain organisation and function; genes, their products and regulation; and models. "
        "This is a reconstruction from the description in Wang (2008), not KEDRI's original file. "
        "Gene annotation is from NCBI Gene, the Gene Ontology, Reactome and MSigDB, under their own terms.",
    )
    bgo.disjoint(_brain(bgo), _genes(bgo), _models(bgo))
    individuals = {id: bgo.individual(term) for id, term in BGO_TERMS.items()}
    with bgo.ontology:
        for id, term in BGO_TERMS.items():
            if term.of:
                individuals[id].part_of_region.append(individuals[term.of])
    return bgo


def _brain(bgo: Module) -> Entity:
    brain = bgo.kind("BrainOrganisationAndFunction", "A part of the nervous system, or something it does.")
    structure = bgo.kind("BrainStructure", "A region or type of cell of the nervous system.", brain)
    region = bgo.kind("BrainRegion", "A site in or around the central nervous system.", structure)
    cell = bgo.kind("BrainCell", "A type of cell of the nervous system.", structure)
    function = bgo.kind("BrainFunction", "A process by which the nervous system develops or works.", brain)
    bgo.disjoint(region, cell, function)
    bgo.relation("part_of_region", structure, region, "Relates a structure to the region that holds it.")
    return brain


def _genes(bgo: Module) -> Entity:
    genetics = bgo.kind("GeneticEntity", "A gene, a product of one, or a system in which genes act together.")
    gene = bgo.kind(
        "Gene",
        "A human gene, as the public databases document it.",
        genetics,
        bgo.reuse("obo:SO_0000704", "gene", "A region of the genome that encodes a functional transcript."),
        label="BGO gene",
    )
    protein = bgo.kind("Protein", "The product of a protein-coding gene, as UniProt records it.", genetics)
    go_term, pathway = _categories(bgo, genetics)
    network = bgo.kind("GeneNetwork", "A set of genes and the links between them.", genetics)
    link = bgo.kind("NetworkLink", "An undirected connection between two genes of a network.", genetics)
    bgo.disjoint(gene, protein, bgo["GeneCategory"], network, link)
    bgo.kind("RegulatoryGene", "A gene that GO annotates with transcription regulator activity.", gene)

    bgo.values(
        gene,
        str,
        full_name="The gene's official name.",
        cytogenetic_location="The chromosome band in which the gene lies.",
    )
    bgo.relation("annotated_with", gene, go_term, "Relates a gene to a GO term that annotates it directly.")
    bgo.relation(
        "encodes",
        gene,
        protein,
        "Relates a gene to its product.",
        inverse=("is_encoded_by", "Relates a protein to its gene."),
    )
    bgo.relation("in_pathway", gene, pathway, "Relates a gene to a pathway that includes it.")
    involved_in = bgo.relation(
        "involved_in",
        gene,
        bgo["BrainFunction"],
        "Relates a gene to a brain function whose GO term, or a kind or part of it, annotates the gene.",
    )
    brain_gene = bgo.kind("BrainFunctionGene", "A gene that is involved in some brain function.", gene)
    bgo.define(brain_gene, gene, involved_in.some(bgo["BrainFunction"]))

    bgo.relation("has_hub", network, gene, "Relates a network to one of its best connected genes.")
    bgo.relation("has_link", network, link, "Relates a network to one of its links.")
    bgo.relation("connects", link, gene, "Relates a link to the gene at either end.")
    bgo.values(link, float, strength="How strongly a link ties its genes, from -1 (opposed) to 1.")
    bgo.relation(
        "coexpressed_with",
        gene,
        gene,
        "Relates genes whose expression is correlated, in either sign, within a class, at an FDR up to 0.25.",
        owl.SymmetricProperty,
    )
    # For curators: expression data cannot show these two, so the product never asserts them.
    bgo.relation("regulates", gene, gene, "Relates a gene to one whose expression its product controls.")
    bgo.relation("expressed_in", gene, bgo["BrainStructure"], "Relates a gene to where it is transcribed.")
    return genetics


def _categories(bgo: Module, genetics: Entity) -> tuple[Entity, Entity]:
    """GO's terms are individuals here: as thousands of classes they cost HermiT minutes."""
    category = bgo.kind("GeneCategory", "A curated heading under which genes are grouped.", genetics)
    go_term = bgo.kind(
        "GOTerm", "A term of the Gene Ontology, under its own address.", category, label="GO term"
    )
    pathway = bgo.kind("Pathway", "A curated set of genes that act in one process.", category)
    bgo.disjoint(go_term, pathway)
    bgo.relation("is_a_kind_of", go_term, go_term, "Relates a GO term to one of its direct is-a parents.")
    bgo.relation("is_part_of", go_term, go_term, "Relates a GO term to one that it is directly a part of.")
    return go_term, pathway


def _models(bgo: Module) -> Entity:
    model = bgo.kind("Model", "A computational method that describes or predicts the brain or its genes.")
    bgo.disjoint(
        bgo.kind(
            "Classifier",
            "A model that assigns a sample to a class by its gene expression.",
            model,
            label="classification model",
        ),
        bgo.kind("GeneSelector", "A model that ranks genes by how well they tell classes apart.", model),
    )
    simulation = bgo.kind("SimulationModel", "A model that imitates the activity of neurons.", model)
    bgo.kind("SpikingNeuralNetwork", "A simulation whose neurons signal by timed spikes.", simulation)
    bgo.kind(
        "NeurogeneticModel", "A simulation in which a gene network sets neurons' parameters.", simulation
    )
    return model
