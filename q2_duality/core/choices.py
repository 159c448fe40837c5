"""The named options that several functions share."""

METHODS = (
    "orthogonal-decomposition",
    "unconstrained-decomposition",
    "orthogonal-regression",
    "unconstrained-regression",
)
TRANSFORMS = ("relative-abundance", "hellinger", "presence-absence", "clr", "none")
CORRECTIONS = ("none", "sqrt", "lingoes", "cailliez")
ROUTES = ("exact", "ridge", "loadings")

# Each metric, with the transform of the table that suits it.
METRICS = {
    "braycurtis": "relative-abundance",
    "jaccard": "presence-absence",
    "euclidean": "none",
    "aitchison": "clr",
    "unweighted_unifrac": "presence-absence",
    "weighted_unifrac": "relative-abundance",
    "weighted_normalized_unifrac": "relative-abundance",
}
