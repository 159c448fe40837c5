"""What was asked for, with the defaults and choices filled in."""

from dataclasses import dataclass, field
from typing import Any


def _beside(other: str) -> Any:
    """A setting that may be unset wherever `other` applies, and is then listed as None."""
    return field(default=None, metadata={"beside": other})


@dataclass(frozen=True, kw_only=True)
class Settings:
    """None marks what does not apply. The names are those of `Ordination.settings` and of the
    model file, so a new field needs only a default. `Preparation` and `Folds` hold the rest.

    Attributes
    ----------
    proportion_of : what `proportion_explained` is a share of
    where : the condition that chose the samples; blank if it was not given in words
    recognised_metric : the metric of distances that the user gave, if it is known
    metric_stated : whether it is known only from the user's word, and not from an exact match
    """

    proportion_of: str | None = None
    correction: str | None = None
    where: str | None = None
    # Fitted loadings
    method: str | None = None
    fitted_dimensions: int | None = None
    transform_reason: str | None = None
    recognised_metric: str | None = None
    metric_stated: bool | None = None
    # ordinate
    metric: str | None = None
    metric_pseudocount: float | None = _beside("metric")
    landmarks: int | None = _beside("metric")
    # explain
    rotated: bool | None = None
    # constrain
    variables: tuple[str, ...] | None = None
    covariates: tuple[str, ...] | None = None
    permutations: int | None = None
    level: str | None = None
    by: str | None = None
    independent: bool | None = None
    min_prevalence: float | None = None
    # pca, ca and dca
    standardize: bool | None = None
    scaling: int | None = None
    detrending: str | None = None
    segments: int | None = None
    degree: int | None = None
    rescale: bool | None = None
    # nmds
    restarts: int | None = None
    missing_above: float | None = _beside("restarts")

    @property
    def known_metric(self) -> str | None:
        """Formats 1 and 2 also "recognised" a metric that the distances merely resembled."""
        exact = (self.transform_reason or "").startswith("The distances are the table's")
        certain = self.metric_stated is not None or exact
        return self.metric or (self.recognised_metric if certain else None)
