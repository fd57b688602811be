"""What is answered before the whole graph has been loaded."""

from app.data.bundled import EXAMPLE


def test_a_gene_is_described_alike_without_the_whole_graph(kb):
    unmapped = next(one.feature for one in kb.discovery.discriminant_genes("tumour-type") if not one.entrez)

    def answers():
        genes = ("INSM1", "TP53", unmapped, f"feature:{unmapped}")
        return [(kb.genes.get(gene), kb.genes.samples_with(gene, None)) for gene in genes]

    answers()
    kb.diagnoses.store(kb.diagnoses.read(EXAMPLE), "tumour-type")
    early = answers()
    assert not kb.graph.is_loaded
    assert all(gene.discriminant_for and gene.features and samples for gene, samples in early[::2])
    with kb.database.changing():  # so that no answer is remembered
        pass
    kb.graph.catch_up()
    assert answers() == early
