import numpy as np
import pandas as pd

from analytics.statistics.contrasts import Contrasts


def test_real_samples_give_the_same_as_tpm_as_log2_and_merged_with_arrays(real_data):
    def read(name):
        folder = real_data / "cohorts" / name
        values = pd.read_csv(folder / "expression.tsv.gz", sep="\t", index_col=0)
        labels = pd.read_csv(folder / "samples.tsv", sep="\t", index_col=0).label.dropna()
        return values[~values.index.duplicated()][labels.index].T, labels

    tpm, y = read("mb_openpbta_rnaseq_20")
    linear, logged = (
        Contrasts(X.to_numpy(), y.to_numpy()).against_rest("WNT") for X in (tpm, np.log2(tpm + 1))
    )
    np.testing.assert_allclose([linear.fdr, linear.fold_change], [logged.fdr, logged.fold_change], rtol=1e-4)

    arrays, labels = read("mb_northcott2011")
    merged = pd.concat([arrays, tpm], join="inner")
    found = Contrasts(merged.to_numpy(), np.r_[labels, y]).against_rest("WNT")
    assert found.fold_change[merged.columns.get_loc("WIF1")] > 200
