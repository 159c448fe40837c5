"""Semantic types."""

from q2_types.feature_data import FeatureData
from q2_types.feature_table import FeatureTable, Frequency, PresenceAbsence, RelativeFrequency
from q2_types.ordination import PCoAResults
from q2_types.sample_data import SampleData
from qiime2.plugin import Properties, SemanticType

DualityModel = SemanticType("DualityModel")
DualityLoadings = SemanticType("DualityLoadings", variant_of=FeatureData.field["type"])
DualityStability = SemanticType("DualityStability", variant_of=FeatureData.field["type"])
DualityPlacement = SemanticType("DualityPlacement", variant_of=SampleData.field["type"])

AnyTable = FeatureTable[Frequency | RelativeFrequency | PresenceAbsence]
Biplot = PCoAResults % Properties("biplot")
