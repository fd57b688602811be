"""Numbers only: normalise, select genes, classify, evaluate."""

from typing import TYPE_CHECKING, Any

from analytics.registry import CLASSIFIERS, SELECTORS, load, make_classifier, make_selector

if TYPE_CHECKING:
    from analytics.evaluation.out_of_fold import leave_one_out
    from analytics.experiments.comparison import compare
    from analytics.experiments.opinions import second_opinions
    from analytics.experiments.panel import minimal_panel
    from analytics.experiments.rules import learn_rules
    from analytics.statistics.network.hubs import class_networks

__all__ = [
    "CLASSIFIERS",
    "SELECTORS",
    "class_networks",
    "compare",
    "learn_rules",
    "leave_one_out",
    "make_classifier",
    "make_selector",
    "minimal_panel",
    "second_opinions",
]

# Loaded on first use: importing any module of the package runs this file, and scikit-learn takes a second.
_MODULE_OF = {
    "class_networks": "statistics.network.hubs",
    "compare": "experiments.comparison",
    "learn_rules": "experiments.rules",
    "leave_one_out": "evaluation.out_of_fold",
    "minimal_panel": "experiments.panel",
    "second_opinions": "experiments.opinions",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULE_OF:
        raise AttributeError(f"module 'analytics' has no attribute {name!r}")
    return load(f"{_MODULE_OF[name]}.{name}")
