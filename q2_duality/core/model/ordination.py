"""The one result type."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import skbio

from ..data.table import TableLike
from ..placement.project import project
from ..placement.records import DistanceReference, TableReference
from ..support.messages import counted, listed
from ..support.resources import use_threads
from .plain import as_mapping
from .record import Record


@dataclass(frozen=True, eq=False, repr=False)
class Ordination:
    """A fitted ordination. It is immutable: its tables and dictionaries are given as copies."""

    record: Record

    @property
    def kind(self) -> str:
        """The function that made it."""
        return self.record.kind

    @property
    def samples(self) -> pd.DataFrame:
        """Samples x reported axes."""
        return self.record.samples.copy()

    @property
    def axes(self) -> pd.DataFrame:
        """Fitted axes x (`eigenvalue`, `proportion_explained`, `table_variance_explained`,
        `r_squared`, `r_squared_cv`), as far as they apply."""
        return self.record.axes.copy()

    @property
    def loadings(self) -> pd.DataFrame | None:
        """Features x (`axis_1`, ..., `contribution`, `rank`, `correlation_1`, ...)."""
        return None if self.record.loadings is None else self.record.loadings.copy()

    @property
    def folds(self) -> np.ndarray:
        """Each sample's fold in the held-out estimates."""
        return self.record.folds.labels.copy()

    @property
    def table_reference(self) -> TableReference | None:
        """What places samples from their table."""
        return self.record.table_reference

    @property
    def distance_reference(self) -> DistanceReference | None:
        """What places samples from their distances."""
        return self.record.distance_reference

    @property
    def settings(self) -> dict[str, Any]:
        """What was asked for, with the defaults and choices filled in."""
        record = self.record
        settings = {"number_of_dimensions": record.samples.shape[1], **as_mapping(record.settings)}
        if (preparation := record.preparation) is not None:
            transform, sampling = preparation.transform, preparation.sampling
            settings |= {"transform": transform.name, "pseudocount": transform.pseudocount}
            if sampling.sampling_depth is not None:
                settings["sampling_depth"] = sampling.sampling_depth
                settings["iterations"] = sampling.iterations
            settings |= {"min_depth": sampling.min_depth, "dropped_samples": list(sampling.dropped)}
        return settings | {"subject": record.folds.subject, "random_seed": record.folds.random_seed}

    @property
    def statistics(self) -> dict[str, Any]:
        """What was learned beside the tables, such as the `partition` of the table's variation."""
        return as_mapping(self.record.statistics)

    @property
    def notes(self) -> tuple[str, ...]:
        """What a reader of the result must know, in plain words."""
        return self.record.notes

    @property
    def stress(self) -> float | None:
        """Kruskal's stress-1, for NMDS."""
        return self.record.statistics.stress

    @property
    def features_are_points(self) -> bool:
        """Whether features lie among the samples, as in CA and DCA, rather than being arrows."""
        return self.kind in ("ca", "dca") and not self.record.has_noise

    def biplot_features(self) -> pd.DataFrame | None:
        """Features on the samples' map: points, or arrows W/√Λ that keep inner products right."""
        if (loadings := self.record.loadings) is None:
            return None
        reported = self.samples.columns
        if self.features_are_points:
            return loadings[reported]
        return loadings[reported] / np.sqrt(self.axes.loc[reported, "eigenvalue"])

    def to_skbio(self) -> skbio.OrdinationResults:
        """The reported axes, with the biplot's features if there are any."""
        samples = self.samples
        axes = self.axes.reindex(samples.columns, columns=["eigenvalue", "proportion_explained"])
        return skbio.OrdinationResults(
            self.kind,
            self.record.title,
            eigvals=axes["eigenvalue"],
            samples=samples,
            features=self.biplot_features(),
            proportion_explained=axes["proportion_explained"],
        )

    def project(
        self,
        table: TableLike | None = None,
        distance_matrix: skbio.DistanceMatrix | None = None,
        reference_table: TableLike | None = None,
        phylogeny: skbio.TreeNode | None = None,
        route: str | None = None,
        threads: int | None = None,
    ) -> pd.DataFrame:
        """Place new samples on this ordination, which does not move.

        Parameters
        ----------
        table : biom.Table or DataFrame, optional
            The new samples.
        distance_matrix : skbio.DistanceMatrix, optional
            Distances over the new and all the reference samples.
        reference_table : biom.Table or DataFrame, optional
            The table that was given to `ordinate`, to compute those distances from.
        phylogeny : skbio.TreeNode, optional
            With `reference_table`, for UniFrac.
        route : {'exact', 'ridge', 'loadings'}, optional
            By default 'exact' if distances or a reference table are given, else 'ridge'.
            PCA, CA and DCA use their own formulas.

        Returns
        -------
        DataFrame
            Reference samples, then new ones, then any dropped, x (the reported axes, then the
            diagnostics).
        """
        if covariates := self.record.settings.covariates:
            raise ValueError(
                f"The model has {listed(covariates, 'covariate')}, whose effects cannot be removed "
                "from new samples. Fit it again with them among the samples, or without covariates."
            )
        with use_threads(threads):
            return project(
                self.record.reference,
                table=table,
                distance_matrix=distance_matrix,
                reference_table=reference_table,
                phylogeny=phylogeny,
                route=route,
            )

    def __repr__(self) -> str:
        record = self.record
        samples, loadings = record.samples, record.loadings
        size = counted(len(samples), "sample")
        if loadings is not None:
            level = record.settings.level
            size += (
                f", {len(loadings):,} taxa by {level}"
                if level
                else f", {counted(len(loadings), 'feature')}"
            )
        lines = [f"{self.record.title}: {size}"]
        if self.stress is not None:
            lines.append(f"Stress: {self.stress:.4f}")
        if record.preparation and (reason := record.settings.transform_reason):
            lines.append(f"Transform: {record.preparation.transform.name}. {reason}")
        axes = self.axes.loc[samples.columns].to_string(float_format="{:.4g}".format)
        return "\n".join([*lines, axes, *self.notes])
