"""A fast writer for the text of a DistanceMatrix artifact."""

import numpy as np
from q2_types.distance_matrix import LSMatFormat

from ..core.triangle import Triangle


def write_distance_matrix(samples: list[str], distances: Triangle) -> LSMatFormat:
    """Every number reads back exactly, and the square matrix is never held."""
    result = LSMatFormat()
    with open(str(result), "wb") as file:
        file.write("\t".join(["", *samples]).encode() + b"\n")
        for index, name in enumerate(samples):
            file.write(name.encode() + format_cells(distances.row(index)) + b"\n")
    return result


def format_cells(values: np.ndarray) -> bytes:
    """The non-negative `values`, each after a tab."""
    from .decimals import LARGEST, LONGEST, SMALLEST, print_decimals

    if values.max() >= LARGEST or values[values < SMALLEST].any():  # these need an exponent
        return "".join(f"\t{value!r}" for value in values.tolist()).encode()
    text = np.empty(LONGEST * len(values), np.uint8)
    return text[print_decimals(values, text) :].tobytes()
