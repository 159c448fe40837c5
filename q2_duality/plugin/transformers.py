"""Our semantic types, their formats, and the views of each."""

import pandas as pd
import qiime2
from q2_types.feature_data import FeatureData
from q2_types.sample_data import SampleData
from qiime2.plugin import Plugin

from ..core.ordination import Ordination
from . import formats
from .model_file import write_model
from .table_reader import read_table
from .types import DualityLoadings, DualityModel, DualityPlacement, DualityStability


def _from_ordination(model: Ordination) -> formats.DualityModelDirectoryFormat:
    folder = formats.DualityModelDirectoryFormat()
    write_model(model, folder.path)
    return folder


def _to_ordination(folder: formats.DualityModelDirectoryFormat) -> Ordination:
    return folder.read()


def _register_table_views(plugin: Plugin, file_format: type) -> None:
    @plugin.register_transformer
    def from_frame(frame: pd.DataFrame) -> file_format:  # type: ignore[valid-type]
        file = file_format()
        file.write(frame)
        return file

    @plugin.register_transformer
    def to_frame(file: file_format) -> pd.DataFrame:  # type: ignore[valid-type]
        return file.read()  # type: ignore[attr-defined]

    @plugin.register_transformer
    def to_metadata(file: file_format) -> qiime2.Metadata:  # type: ignore[valid-type]
        return qiime2.Metadata(to_frame(file))


def register(plugin: Plugin) -> None:
    plugin.register_semantic_types(
        DualityModel, DualityLoadings, DualityStability, DualityPlacement
    )
    plugin.register_formats(formats.DualityModelFileFormat, formats.DualityModelDirectoryFormat)
    plugin.register_semantic_type_to_format(DualityModel, formats.DualityModelDirectoryFormat)
    plugin.register_transformer(_from_ordination)
    plugin.register_transformer(_to_ordination)
    plugin.register_transformer(read_table)
    for semantic_type, directory_format in (
        (FeatureData[DualityLoadings], formats.DualityLoadingsDirectoryFormat),
        (FeatureData[DualityStability], formats.DualityStabilityDirectoryFormat),
        (SampleData[DualityPlacement], formats.DualityPlacementDirectoryFormat),
    ):
        plugin.register_formats(directory_format.file.format, directory_format)
        plugin.register_semantic_type_to_format(semantic_type, directory_format)
        _register_table_views(plugin, directory_format.file.format)
