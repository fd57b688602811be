"""A fitted model as a zip of JSON and NumPy arrays. docs/models.md describes the format.

The names in the file are written out here, so that renaming a field cannot change them.
"""

import io
import json
import zipfile
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from analytics.diagnosis.abstention import Thresholds
from analytics.diagnosis.checks import Arms, Checks, Marker
from analytics.diagnosis.level import Level
from analytics.diagnosis.model import CENTROIDS, Parameters, TaskModel
from analytics.diagnosis.scope import Scope
from analytics.features import Feature
from analytics.models.calibration import Calibration
from analytics.models.centroid import CentroidModel
from analytics.models.neighbours import NeighbourModel
from analytics.models.ova_wwknn_vote import Neighbourhoods
from analytics.models.tree import ClassTree
from analytics.preprocessing.gene_space import GeneSpace
from analytics.preprocessing.percentiles import PercentileScale
from analytics.types import Matrix

FORMAT = 1

_SCALE = ("typical", "spread", "steady")
_CENTROID_VECTORS = ("spread", "measured", "measured_share", "host_profiles")
# Each with the number of steps on either side of 0 to which its rows are rounded.
_CENTROID_MATRICES = {"means": 127, "shared_directions": 63, "platform_directions": 63, "profiles": 15}
_NEIGHBOURS = ("present", "rows", "columns", "gene_means", "gene_counts")
_SPACE = (
    "centre",
    "scale",
    "levels",
    "residuals",
    "solved",
    "variances",
    "known_scaled",
    "known_decorrelated",
)
_GAP = -128
_MOST_ROWS, _LARGEST = 1000, 1e6

type Arrays = Mapping[str, NDArray[Any]]


def write_model(model: TaskModel, about: bytes | None = None) -> bytes:
    """`about` is the task's own JSON, which travels with a shareable model."""
    features, classifier = model.features, model.classifier
    document: dict[str, Any] = {
        "format": FORMAT,
        "features": [feature.name for feature in features],
        "genes": [feature.gene for feature in features],
        "symbols": [None if feature.symbol == feature.name else feature.symbol or "" for feature in features],
        "parameters": model.parameters,
        "samples": list(model.samples),
        "checks": model.checks,
    }
    arrays: dict[str, NDArray[Any]] = {}
    if isinstance(classifier, CentroidModel):
        document["profile_names"] = classifier.profile_names
        arrays |= _taken(classifier.scale, _SCALE, "scale/") | _taken(classifier, _CENTROID_VECTORS)
        for name, steps in _CENTROID_MATRICES.items():
            arrays |= _packed(name, getattr(classifier, name), steps)
        arrays |= {} if model.known is None else _packed("known", model.known, 127)
    else:
        document["neighbours"] = [
            {"curve": one.curve, "k": one.neighbourhoods.k} for one in classifier.values()
        ]
        for place, level in enumerate(classifier.values()):
            arrays |= _taken(level, _NEIGHBOURS, f"{place}/") | _taken(
                level.neighbourhoods.space, _SPACE, f"{place}/"
            )
            arrays[f"{place}/sizes"] = level.neighbourhoods.sizes

    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        # Samples' values hardly compress. Members carry no date, so the same model gives the same bytes.
        method = zipfile.ZIP_STORED if model.samples else zipfile.ZIP_DEFLATED
        archive.writestr(zipfile.ZipInfo("model.json"), json.dumps(document, default=_fields), method)
        if about:
            archive.writestr(zipfile.ZipInfo("task.json"), about, method)
        for name, array in arrays.items():
            npy.write_array(
                member := io.BytesIO(), np.ascontiguousarray(array), version=(1, 0), allow_pickle=False
            )
            archive.writestr(zipfile.ZipInfo(f"{name}.npy"), member.getbuffer(), method)
    return file.getvalue()


def read_model(file: bytes) -> TaskModel:
    """Of a file that `write_model` made. One from elsewhere must be checked first."""
    with zipfile.ZipFile(io.BytesIO(file)) as archive:
        document = json.loads(archive.read("model.json"))
        arrays = {
            name[:-4]: _array(archive.read(name)) for name in archive.namelist() if name.endswith(".npy")
        }
    names, parameters, checks = document["features"], _parameters(document["parameters"]), document["checks"]
    symbols = [
        name if symbol is None else symbol or None
        for name, symbol in zip(names, document["symbols"], strict=True)
    ]
    classifier: CentroidModel | dict[str, NeighbourModel]
    if parameters.method == CENTROIDS:
        matrices: dict[str, Any] = {name: _unpacked(arrays, name) for name in _CENTROID_MATRICES}
        classifier = CentroidModel(
            tree=parameters.tree,
            scale=PercentileScale(**_given(arrays, _SCALE, "scale/")),
            profile_names=tuple(document["profile_names"]),
            **_given(arrays, _CENTROID_VECTORS),
            **matrices,
        )
    else:
        classifier = {
            parent: NeighbourModel(
                curve=level["curve"],
                neighbourhoods=Neighbourhoods(
                    GeneSpace(**_given(arrays, _SPACE, f"{place}/")), arrays[f"{place}/sizes"], level["k"]
                ),
                **_given(arrays, _NEIGHBOURS, f"{place}/"),
            )
            for place, (parent, level) in enumerate(
                zip(parameters.levels, document["neighbours"], strict=True)
            )
        }
    return TaskModel(
        tuple(map(Feature, names, document["genes"], symbols, strict=True)),
        parameters,
        classifier,
        tuple(document["samples"]),
        _unpacked(arrays, "known") if "known" in arrays else None,
        checks
        and Checks(tuple(Marker(**_tuples(marker)) for marker in checks["markers"]), tuple(checks["arms"])),
    )


def check_shareable(model: TaskModel) -> None:
    """Raises an error unless the model is class means whose parts fit together, and can answer."""
    means, parameters, width = model.classifier, model.parameters, len(model.features)
    if not isinstance(means, CentroidModel) or model.samples or model.known is not None:
        raise ValueError("it holds samples, and so is no shareable model")
    numbers = [means.scale.typical, means.scale.spread, means.spread, means.measured_share]
    vectors = [*numbers, means.scale.steady]
    matrices = [*_taken(means, tuple(_CENTROID_MATRICES)).values(), means.measured]
    heights = len(means.means), len(means.measured), len(means.profiles), len(means.host_profiles)
    checks = model.checks or Checks((), ("",) * width)
    by_class = [
        (one.classes, one.sizes, one.sensitivity, one.likeness, one.marker_likeness)
        for one in parameters.levels.values()
    ]
    if (
        any(vector.shape != (width,) for vector in vectors)
        or any(matrix.shape[1:] != (width,) or len(matrix) > _MOST_ROWS for matrix in matrices)
        or heights != (len(means.finest), len(parameters.tree.parents), *[len(means.profile_names)] * 2)
        or {parent: level.classes for parent, level in parameters.levels.items()} != parameters.tree.levels()
        or any(len(set(map(len, figures))) > 1 for figures in by_class)
        or not all(isinstance(feature.name, str) for feature in model.features)
        or not all(isinstance(name, str) for name in means.profile_names)
        or any(mask.dtype != bool for mask in (means.scale.steady, means.measured, means.host_profiles))
        or any(one.dtype != np.float32 for one in numbers)
        or means.host_profiles.ndim != 1
        or len(checks.arms) != width
        or not all(0 <= marker.column < width for marker in checks.markers)
        or not parameters.scope.classes.keys() <= parameters.tree.parents.keys()
        or not all(parameters.scope.classes.values())
    ):
        raise ValueError("its arrays and its classes do not fit together")
    calibrations = [level.calibration for level in parameters.levels.values()]
    if (
        not all((np.abs(array) < _LARGEST).all() for array in (*vectors, *matrices))
        or (means.spread < 1 / _LARGEST).any()
        or (means.measured_share < 0).any()
        or not all(0 <= one.lapse <= 1 and 0 <= one.sharpness < _LARGEST for one in calibrations)
    ):
        raise ValueError("it holds numbers that no model has")
    samples = means.prepare_values(means.scale.typical[None])
    for parent in parameters.levels:
        means.assess(parent, samples)
    list(Arms(means, checks.arms).of(samples.points))
    checks.of_markers(means, samples.points[0], list(parameters.tree.parents))


def _parameters(document: dict[str, Any]) -> Parameters:
    return Parameters(
        method=document["method"],
        tree=ClassTree(**_tuples(document["tree"])),
        levels={
            parent: Level(**_tuples(level) | {"calibration": Calibration(**level["calibration"])})
            for parent, level in document["levels"].items()
        },
        thresholds=Thresholds(**_tuples(document["thresholds"])),
        scope=Scope(**_tuples(document["scope"])),
    )


def _tuples(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _tuples(inner) for name, inner in value.items()}
    return tuple(value) if isinstance(value, list) else value


def _fields(value: Any) -> dict[str, object]:
    return {name: getattr(value, name) for name in value.__dataclass_fields__}


def _taken(source: object, names: tuple[str, ...], folder: str = "") -> dict[str, NDArray[Any]]:
    return {folder + name: getattr(source, name) for name in names}


def _given(arrays: Arrays, names: tuple[str, ...], folder: str = "") -> dict[str, Any]:
    return {name: arrays[folder + name] for name in names}


def _packed(name: str, matrix: Matrix, steps: int) -> dict[str, NDArray[Any]]:
    step = (np.fmax.reduce(np.abs(matrix), axis=1, initial=1e-12, keepdims=True) / steps).astype(np.float32)
    return {name: np.nan_to_num(np.round(matrix / step), nan=_GAP).astype(np.int8), f"{name}_step": step}


def _unpacked(arrays: Arrays, name: str) -> Matrix:
    steps = arrays[f"{name}_step"].reshape(len(arrays[name]), 1)
    if arrays[name].ndim != 2:  # it would be broadcast, to any size
        raise ValueError(f"{name} is no matrix")
    matrix = np.multiply(arrays[name], steps, dtype=np.float32)
    matrix[arrays[name] == _GAP] = np.nan
    return matrix


def _array(member: bytes) -> NDArray[Any]:
    """A view of the bytes, so that a header cannot claim more memory than the file has."""
    npy.read_magic(header := io.BytesIO(member))
    shape, _, dtype = npy.read_array_header_1_0(header)
    return np.frombuffer(member, dtype, offset=header.tell()).reshape(shape)
