import numpy as np

from app.diagnosis import AnyPlatformDiagnoser, atlas


def test_many_samples_of_three_genes_are_not_each_widened_to_the_models_genes():
    diagnoser, widened = AnyPlatformDiagnoser(atlas().model), []
    align = diagnoser.align
    diagnoser.align = lambda features, batch: widened.append(len(batch)) or align(features, batch)
    genes, values = ["INSM1", "GFAP", "OLIG2"], np.random.default_rng(0).uniform(1, 99, (50_000, 3))
    values[-1, 0] = np.nan

    found = diagnoser.diagnose_values(genes, values)
    assert sum(widened) < 1000
    assert {one.refusal for one in found} == {"coverage"}
    assert [one.coverage.shared for one in found[-2:]] == [3, 2]
    assert found[30_000] == diagnoser.diagnose_values(genes, values[[30_000]])[0]
