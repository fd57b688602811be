"""Rebuilds the atlas's shipped model from the published files."""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

from joblib import parallel_config

from app.data.atlas import MODEL
from app.data.atlas.cohorts import atlas_cohorts, atlas_files
from app.knowledge.work.atlas import atlas_file, fit_atlas


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--from", dest="folder", type=Path, help="read the files from this folder")
    with TemporaryDirectory() as downloads, parallel_config("threading", n_jobs=-1):
        cohorts = list(atlas_cohorts(atlas_files(Path(downloads), parser.parse_args().folder)))
        size = MODEL.write_bytes(atlas_file(fit_atlas(cohorts, lambda done, step: None)))
    print(f"{MODEL.name}: {size:,} bytes")


if __name__ == "__main__":
    main()
