"""A fast reader for the text of a DistanceMatrix artifact."""

import csv

import numpy as np
import pandas as pd
import skbio
from q2_types.distance_matrix import LSMatFormat

from ..core.matrix import as_square
from ..core.messages import counted


def read_distance_matrix(source: LSMatFormat) -> skbio.DistanceMatrix:
    """What q2-types' own transformer gives, in a fraction of the time."""
    with source.open() as text:
        # As in scikit-bio, comments may precede the header, and only there is '#' special.
        header = next((line for line in text if line.strip() and line.strip()[0] != "#"), "")
        ids = [name.strip() for name in header.rstrip().split("\t")[1:]]
        if not ids:
            raise ValueError(
                "The distance matrix has no header of tab-separated ids. "
                "Save it with tabs between the columns, and import it again."
            )
        try:
            frame = pd.read_csv(
                text,
                sep="\t",
                header=None,
                index_col=0,
                dtype={0: str} | dict.fromkeys(range(1, len(ids) + 1), np.float64),
                keep_default_na=False,
                na_values={column: ["", "nan", "NaN", "NA"] for column in range(1, len(ids) + 1)},
                quoting=csv.QUOTE_NONE,
            )
        except ValueError as error:
            raise ValueError(
                f"The distance matrix is not {counted(len(ids), 'row')} of an id and as many "
                f"numbers ({str(error).strip()}). Give the whole square, not a triangle."
            ) from None
    frame.index = frame.index.str.strip()
    # Spreadsheets leave empty cells to the right of a table and below it.
    if frame.shape[1] > len(ids) and frame.iloc[:, len(ids) :].eq("").all(axis=None):
        frame = frame.iloc[:, : len(ids)]
    if len(frame) > len(ids):
        frame = frame[frame.index != ""]
    if frame.shape[1] != len(ids):
        raise ValueError(
            f"The distance matrix has {counted(len(ids), 'id')} in its header but "
            f"{counted(frame.shape[1], 'value')} in its first row. Give the whole square matrix."
        )
    frame.columns = ids
    square, index = as_square(frame)
    return skbio.DistanceMatrix(square, index, validate=False)
