"""Writes the AnnData files of this folder, with anndata itself: python write.py. The values are made up."""

import gzip
from pathlib import Path

if __name__ == "__main__":
    import anndata
    import numpy as np
    import pandas as pd
    from scipy import sparse

    X = np.array([[1.5, -3, 1200], [20, 4.25, 0]])
    obs = pd.DataFrame(
        {"label": pd.Categorical(["WNT", None]), "age": pd.array([4, 11], "Int64")}, ["A", "B"]
    )
    var = pd.DataFrame(index=["TP53", "EGFR", "MYC"])
    scaled = anndata.AnnData(X - X.mean(axis=0), obs, var)
    scaled.raw = anndata.AnnData(X, obs, var)
    for name, data in {
        "dense": anndata.AnnData(X, obs, var),
        "csr": anndata.AnnData(sparse.csr_matrix(X), obs, var),
        "layers": anndata.AnnData(None, obs, var, layers={"counts": 7 * X, "tpm": sparse.csc_matrix(X)}),
        "scaled": scaled,
    }.items():
        data.write_h5ad(path := Path(f"{name}.h5ad"))
        Path(f"{path}.gz").write_bytes(gzip.compress(path.read_bytes(), mtime=0))
        path.unlink()
