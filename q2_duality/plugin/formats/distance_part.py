"""The artifact that carries one partition's share of an average distance."""

import zipfile

import numpy as np
from qiime2.plugin import SemanticType, ValidationError, model

from ...core.distances.parts import Part
from ...core.linalg.triangle import Triangle

DualityDistanceShare = SemanticType("DualityDistanceShare")


class DualityDistanceShareFormat(model.BinaryFileFormat):
    """An uncompressed .npz, with the distances as a triangle of doubles."""

    def write(self, part: Part) -> None:
        with open(self.path, "wb") as file:
            np.savez(
                file,
                job=part.job,
                samples=part.samples,
                iterations=[part.iterations.start, part.iterations.stop, part.total_iterations],
                distances=part.distances.values,
            )

    def read(self) -> Part:
        try:
            with open(self.path, "rb") as file:
                return _checked_part(np.lib.npyio.NpzFile(file, allow_pickle=False))
        except (ValueError, KeyError, TypeError, zipfile.BadZipFile) as error:
            raise ValidationError(
                f"This part of an average distance is damaged ({error}). Compute it again."
            ) from None

    def _validate_(self, level: str) -> None:
        if level == "max":  # QIIME 2 asks for "min" eight times, and the merge reads it anyway
            self.read()


DualityDistanceShareDirectoryFormat = model.SingleFileDirectoryFormat(
    "DualityDistanceShareDirectoryFormat", "share.npz", DualityDistanceShareFormat
)


def _checked_part(arrays: np.lib.npyio.NpzFile) -> Part:
    samples, values = arrays["samples"], arrays["distances"]
    start, stop, total = arrays["iterations"].tolist()
    if samples.dtype.kind != "U" or samples.ndim != 1 or len(set(samples)) < len(samples):
        raise ValueError("its sample ids are not a list of distinct names")
    if not 0 <= start <= stop <= total or not total:
        raise ValueError(f"it claims iterations {start} to {stop} of {total}")
    if values.dtype != np.float64 or values.shape != (Triangle.length(len(samples)),):
        raise ValueError("its distances do not match its samples")
    if not 0 <= values.min() <= values.max() < np.inf:
        raise ValueError("it has negative or undefined distances")
    distances = Triangle(len(samples), values)
    return Part(str(arrays["job"]), samples.tolist(), range(start, stop), total, distances)
