"""Every stored variable, declared once, by the node that holds it."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Variable:
    dims: tuple[str, ...]
    dtype: str  # a NumPy name, or "str" for text of any length
    description: str


def _variable(dims: str, dtype: str, description: str) -> Variable:
    return Variable(tuple(dims.split()), dtype, description)


def _max_test(maps: str) -> dict[str, Variable]:
    return {
        "p_fwer": _variable(f"{maps} voxel", "float64", "one-sided p, family-wise over voxels"),
        "null_max": _variable(f"{maps} permutation", "float32", "largest null value of any voxel"),
    }


_PAIR = {
    "role": _variable("pair", "str", "`study` or `control`"),
    "groups": _variable("pair", "str", "the groups compared, joined by ` vs `"),
}

NODES: dict[str, dict[str, Variable]] = {
    "space": {
        "ijk": _variable("voxel axis", "int32", "grid indices, for volumes"),
        "region": _variable("voxel", "str", "region name, for region time series"),
    },
    "subjects": {
        "membership": _variable("subject", "str", "the subject's group"),
        "included": _variable("subject", "bool", "whether the subject was analysed"),
        "usable_voxels": _variable("subject", "int32", "voxels that are finite and not flat"),
    },
    "story": {
        "onset": _variable("segment", "float64", "start in seconds on the story's clock"),
        "offset": _variable("segment", "float64", "end in seconds on the story's clock"),
        "text": _variable("segment", "str", "the segment's words"),
    },
    "finetuning": {
        "accuracy": _variable("model task", "float64", "accuracy on the task's test documents"),
        "test_documents": _variable("task", "int32", "number of test documents"),
        "chance": _variable("task", "float64", "share of the commoner label among them"),
        "learned": _variable("model", "bool", "whether the model beats that share, at p < 0.05"),
        "best_epoch": _variable("model", "int32", "the epoch that was kept"),
        "train_loss": _variable("model epoch", "float64", "mean training loss"),
        "dev_accuracy": _variable("model epoch", "float64", "development accuracy"),
    },
    "embeddings": {
        "embedding": _variable("model segment unit", "float32", "segment embeddings before PCA"),
    },
    "isc": {
        "isc": _variable("group voxel", "float32", "leave-one-out ISC: mean Fisher z, as r"),
        "p": _variable("group voxel", "float64", "one-sided p of the mean pairwise correlation"),
        "q": _variable("group voxel", "float64", "Benjamini–Hochberg q"),
        "permutations": _variable("group voxel", "int32", "permutations behind this p"),
        "valid_subjects": _variable("group voxel", "int32", "subjects with data in this voxel"),
        "null_max": _variable("group permutation", "float32", "largest null pairwise correlation"),
        "selected": _variable("voxel", "bool", "stimulus-locked in every group"),
    },
    "group_encoding": {
        "r2_adj": _variable("group voxel", "float32", "adjusted R² of the group's mean"),
        "null_mean": _variable("group voxel", "float32", "mean adjusted R² of the surrogates"),
        **_max_test("group"),
        "group_model": _variable("group", "str", "the model whose components were fitted"),
        "variance_kept": _variable("group", "float64", "share of variance in the components"),
    },
    "classification": {
        "accuracy": _variable("pair voxel", "float32", "balanced accuracy"),
        "predicted": _variable("pair subject voxel", "int8", "index into `group_order`, or -1"),
        **_max_test("pair"),
        **_PAIR,
        "variance_kept": _variable("pair", "float64", "share of variance in the components"),
    },
    "contrast": {
        "t": _variable("pair voxel", "float32", "two-sample t of the subjects' R² differences"),
        **_max_test("pair"),
        **_PAIR,
    },
    "distance": {
        "r": _variable("pair voxel", "float32", "correlation of model and neural distance"),
        **_max_test("pair"),
        "null_max_labels": _variable("pair permutation", "float32", "the same, labels shuffled"),
        "model_distance": _variable("pair segment", "float64", "cosine distance of the models"),
        "peak_distance": _variable("pair segment", "float64", "neural distance where r is highest"),
        "r_with_study": _variable("pair", "float64", "its correlation with the study's own"),
        **_PAIR,
    },
    "ratings": {
        "r": _variable("pair", "float64", "correlation of model distance and mean rating"),
        "partial_r": _variable("pair", "float64", "the same, net of log duration and position"),
        "p": _variable("pair", "float64", "one-sided p of the partial correlation"),
        "null_r": _variable("pair permutation", "float32", "partial correlation of a surrogate"),
        "rating": _variable("segment", "float64", "the raters' mean z-score"),
        "cronbach_alpha": _variable("", "float64", "agreement of the raters"),
        **_PAIR,
    },
    "clusters": {
        "analysis": _variable("cluster", "str", "the node whose map holds the cluster"),
        "map": _variable("cluster", "str", "the group or pair of that map"),
        "region": _variable("cluster", "str", "region at the peak; empty without names"),
        "hemisphere": _variable("cluster", "str", "`left`, `right`, `both` or empty"),
        "voxels": _variable("cluster", "int32", "number of voxels"),
        "extent": _variable("cluster", "float64", "size in mm³; NaN for regions"),
        "peak": _variable("cluster", "float64", "the statistic at the peak"),
        "peak_p_fwer": _variable("cluster", "float64", "corrected p at the peak"),
        "peak_voxel": _variable("cluster", "int32", "the peak's place on the voxel axis"),
        "x": _variable("cluster", "float64", "the peak's world coordinate in mm"),
        "y": _variable("cluster", "float64", "the peak's world coordinate in mm"),
        "z": _variable("cluster", "float64", "the peak's world coordinate in mm"),
    },
}

# One subject's responses on the story's grid. Only the cache holds these.
SERIES = _variable("voxel time", "float32", "BOLD, less each voxel's level")

# The statistic of each node that holds family-wise corrected maps.
CORRECTED_MAPS = {
    "group_encoding": "r2_adj",
    "classification": "accuracy",
    "contrast": "t",
    "distance": "r",
}
