"""Gives the probes of stored cohorts their genes, once there is a map for them."""

from dataclasses import replace

from app.genes.maps import GeneMaps
from app.genes.platforms import asks_for_a_map, probes_with_genes
from app.knowledge import graph
from app.storage import cohorts, profiles
from app.storage.database import Connection


def map_stored_probes(db: Connection, maps: GeneMaps) -> None:
    """The tasks of a cohort that gains genes are outdated until they are refitted."""
    for cohort in cohorts.every(db).values():
        features = profiles.features(db, cohort.platform)
        if (named := probes_with_genes(features, maps)) != features:
            platform = profiles.add_platform(db, named)
            notes = tuple(note for note in cohort.notes if not asks_for_a_map(note))
            cohorts.put(db, replace(cohort, platform=platform, notes=notes))
            profiles.move(db, cohort.id, platform)
            graph.put_changed_cohort(db, cohort.id)
    profiles.drop_unused_platforms(db)
