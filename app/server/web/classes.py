"""A task's tree of classes, and their genes, in the order in which pages show them."""

from collections.abc import Iterator, Sequence
from itertools import zip_longest

from analytics.findings import DiscriminantGene
from app.knowledge import views


def children(task: views.Task, parent: str | None) -> list[views.TaskClass]:
    return [one for one in task.tree if one.parent == parent]


def lineage(task: views.Task, label: str | None) -> list[views.TaskClass]:
    """From the widest class down to this one. Empty if the task has no such class."""
    own = next((one for one in task.tree if one.id == label), None)
    return [*lineage(task, own.parent), own] if own else []


def outline(task: views.Task, parent: str | None = None) -> Iterator[tuple[views.TaskClass, int]]:
    """The classes below `parent`, each with its depth and followed by its own."""
    for child in children(task, parent):
        yield child, 0
        yield from ((one, depth + 1) for one, depth in outline(task, child.id))


def best_genes(genes: Sequence[DiscriminantGene], count: int) -> list[DiscriminantGene]:
    """Each class in turn gives its next gene; then they are grouped by class, and up before down."""
    classes = list(dict.fromkeys(gene.label for gene in genes))
    turns = zip_longest(*([gene for gene in genes if gene.label == label] for label in classes))
    chosen = [gene for turn in turns for gene in turn if gene][:count]
    return sorted(chosen, key=lambda gene: (classes.index(gene.label), gene.direction != "up"))
