"""Self-contained HTML files, which need neither the server nor a network."""

import base64
import hashlib
from datetime import UTC, datetime
from importlib.metadata import version
from typing import TYPE_CHECKING

from app.server.web.assets import asset_text
from app.server.web.plots.methods import comparison_plot, panel_plot
from app.server.web.templating import POLICY, fill
from ontology.facts import TaskComparison, TaskPanel

if TYPE_CHECKING:
    from app.server.web.reports import Report


def report_file(report: Report) -> str:
    return saved_file("saved/report.html", report=report)


def comparison_file(comparison: TaskComparison) -> str:
    return saved_file("saved/comparison.html", comparison=comparison, figure=comparison_plot(comparison))


def panel_file(panel: TaskPanel) -> str:
    return saved_file("saved/panel.html", panel=panel, figure=panel_plot(panel))


def saved_file(template: str, **values: object) -> str:
    scripts = [asset_text(name) for name in ("plotly.min.js", "plots.js", "tables.js")]
    hashes = (base64.b64encode(hashlib.sha256(script.encode()).digest()).decode() for script in scripts)
    return fill(
        template,
        saved=True,
        policy=f"{POLICY}; script-src " + " ".join(f"'sha256-{digest}'" for digest in hashes),
        style=asset_text("style.css") + asset_text("report.css"),
        scripts=scripts,
        version=version("cnskb"),
        written=f"{datetime.now(UTC):%Y-%m-%d %H:%M} UTC",
        **values,
    )
