"""The nodes of a perspective study's results."""

from pftools_schema.declaration import Variable, variable


def _max_test(maps: str) -> dict[str, Variable]:
    return {
        "p_fwer": variable(f"{maps} voxel", "float64", "one-sided p, family-wise over voxels"),
        "null_max": variable(f"{maps} permutation", "float32", "largest null value of any voxel"),
    }


_PAIR = {
    "role": variable("pair", "str", "`study` or `control`"),
    "groups": variable("pair", "str", "the groups compared, joined by ` vs `"),
}

PERSPECTIVE_NODES: dict[str, dict[str, Variable]] = {
    "subjects": {
        "membership": variable("subject", "str", "the subject's group"),
        "included": variable("subject", "bool", "whether the subject was analysed"),
        "usable_voxels": variable("subject", "int32", "voxels that are finite and not flat"),
    },
    "story": {
        "onset": variable("segment", "float64", "start in seconds on the story's clock"),
        "offset": variable("segment", "float64", "end in seconds on the story's clock"),
        "text": variable("segment", "str", "the segment's words"),
    },
    "finetuning": {
        "accuracy": variable("model task", "float64", "accuracy on the task's test documents"),
        "test_documents": variable("task", "int32", "number of test documents"),
        "chance": variable("task", "float64", "share of the commoner label among them"),
        "learned": variable("model", "bool", "whether the model beats that share, at p < 0.05"),
        "best_epoch": variable("model", "int32", "the epoch that was kept"),
        "train_loss": variable("model epoch", "float64", "mean training loss"),
        "dev_accuracy": variable("model epoch", "float64", "development accuracy"),
    },
    "search": {
        "variant": variable("trial", "str", "the variant whose task was trained"),
        "window": variable("trial", "int32", "tokens in a window"),
        "overlap": variable("trial", "int32", "tokens that windows share"),
        "attention_size": variable("trial", "int32", "width of the attention layer"),
        "dense_size": variable("trial", "int32", "width of the dense layer"),
        "learning_rate": variable("trial", "float64", "Adam's step size"),
        "dev_accuracy": variable("trial", "float64", "best development accuracy"),
        "epochs": variable("trial", "int32", "epochs trained"),
        "pruned": variable("trial", "bool", "stopped for being below the median trial"),
        "chosen": variable("trial", "bool", "its settings made the variant's models"),
    },
    "robustness": {
        "statistic": variable("check map voxel", "float32", "the map under this check"),
        "p_fwer": variable("check map voxel", "float64", "its family-wise p"),
        "map_r": variable("check map", "float64", "its correlation with the study's map"),
        "significant": variable("check map", "int32", "its significant voxels"),
        "significant_in_study": variable("map", "int32", "those of the study's map"),
        "overlap": variable("check map", "float64", "Dice coefficient of the two; NaN if none"),
        "distance_r": variable("check", "float64", "least correlation of the model distances"),
    },
    "embeddings": {
        "embedding": variable("model segment unit", "float32", "segment embeddings before PCA"),
    },
    "isc": {
        "isc": variable("group voxel", "float32", "leave-one-out ISC: mean Fisher z, as r"),
        "p": variable("group voxel", "float64", "one-sided p of the mean pairwise correlation"),
        "q": variable("group voxel", "float64", "Benjamini–Hochberg q"),
        "permutations": variable("group voxel", "int32", "permutations behind this p"),
        "valid_subjects": variable("group voxel", "int32", "subjects with data in this voxel"),
        "null_max": variable("group permutation", "float32", "largest null pairwise correlation"),
        "selected": variable("voxel", "bool", "stimulus-locked in every group"),
    },
    "group_encoding": {
        "r2_adj": variable("group voxel", "float32", "adjusted R² of the group's mean"),
        "null_mean": variable("group voxel", "float32", "mean adjusted R² of the surrogates"),
        **_max_test("group"),
        "group_model": variable("group", "str", "the model whose components were fitted"),
        "variance_kept": variable("group", "float64", "share of variance in the components"),
    },
    "classification": {
        "accuracy": variable("pair voxel", "float32", "balanced accuracy"),
        "predicted": variable("pair subject voxel", "int8", "index into `group_order`, or -1"),
        **_max_test("pair"),
        **_PAIR,
        "variance_kept": variable("pair", "float64", "share of variance in the components"),
    },
    "contrast": {
        "t": variable("pair voxel", "float32", "two-sample t of the subjects' R² differences"),
        **_max_test("pair"),
        **_PAIR,
    },
    "distance": {
        "r": variable("pair voxel", "float32", "correlation of model and neural distance"),
        **_max_test("pair"),
        "null_max_labels": variable("pair permutation", "float32", "the same, labels shuffled"),
        "model_distance": variable("pair segment", "float64", "cosine distance of the models"),
        "r_with_study": variable("pair", "float64", "its correlation with the study's own"),
        **_PAIR,
    },
    "ratings": {
        "r": variable("pair", "float64", "correlation of model distance and mean rating"),
        "partial_r": variable("pair", "float64", "the same, net of log duration and position"),
        "p": variable("pair", "float64", "one-sided p of the partial correlation"),
        "null_r": variable("pair permutation", "float32", "partial correlation of a surrogate"),
        "rating": variable("segment", "float64", "the raters' mean z-score"),
        "cross_correlation": variable("pair lag", "float64", "r of the distance and the rating"),
        "cronbach_alpha": variable("", "float64", "agreement of the raters"),
        **_PAIR,
    },
    "advantage": {
        "study_pair": variable("pair", "str", "the study's models of the same groups"),
        "t": variable("pair voxel", "float32", "t of the study's R² contrast less the control's"),
        "t_p_fwer": variable("pair voxel", "float64", "the larger family-wise p of t and leaning"),
        "t_null_max": variable("pair permutation", "float32", "largest null value of any voxel"),
        "leaning": variable("pair voxel", "float32", "that difference in the groups' means"),
        "leaning_null_max": variable("pair permutation", "float32", "its largest in a surrogate"),
        "r": variable("pair voxel", "float32", "the study's distance r less the control's"),
        "r_p_fwer": variable("pair voxel", "float64", "one-sided p, family-wise over voxels"),
        "r_null_max": variable("pair permutation", "float32", "largest null value of any voxel"),
        "r_null_max_labels": variable("pair permutation", "float32", "the same, labels shuffled"),
        "ratings_r": variable("pair", "float64", "the study's partial r less the control's"),
        "ratings_p": variable("pair", "float64", "its one-sided p"),
        "ratings_null": variable("pair permutation", "float32", "that difference in a surrogate"),
    },
    "regional": {
        "site_pair": variable("site", "str", "the pair whose distance map holds the site"),
        "peak_voxel": variable("site", "int32", "the peak's place on the voxel axis"),
        "voxels": variable("site", "int32", "number of voxels averaged"),
        "is_cluster": variable("site", "bool", "false for the highest voxel of a map with none"),
        "neural_distance": variable("site segment", "float64", "mean |difference| of group z"),
        "cross_correlation": variable("site lag", "float64", "its r with the models' distance"),
    },
    "quality": {
        "isc": variable("subject", "float64", "mean r with the rest of the group"),
        "isc_by_shift": variable("subject shift", "float64", "the same, with the subject shifted"),
        "best_shift": variable("subject", "int32", "the shift at which it is highest"),
        "spikes": variable("subject", "float64", "share of volumes whose DVARS is an outlier"),
    },
    "clusters": {
        "analysis": variable("cluster", "str", "the node whose map holds the cluster"),
        "map": variable("cluster", "str", "the group or pair of that map"),
        "region": variable("cluster", "str", "region at the peak; empty without names"),
        "hemisphere": variable("cluster", "str", "`left`, `right`, `both` or empty"),
        "voxels": variable("cluster", "int32", "number of voxels"),
        "extent": variable(
            "cluster", "float64", "size in mm³, or mm² on a surface; NaN for regions"
        ),
        "peak": variable("cluster", "float64", "the statistic at the peak"),
        "peak_p_fwer": variable("cluster", "float64", "corrected p at the peak"),
        "peak_voxel": variable("cluster", "int32", "the peak's place on the voxel axis"),
        "x": variable("cluster", "float64", "the peak's world coordinate in mm"),
        "y": variable("cluster", "float64", "the peak's world coordinate in mm"),
        "z": variable("cluster", "float64", "the peak's world coordinate in mm"),
    },
}

# One subject's responses on the story's grid. Only the cache holds these.
SERIES = variable("voxel time", "float32", "BOLD, less each voxel's level")

# An analysis of pairs of models that is not declared above, under a name of its own.
OTHER_ANALYSIS = {
    "statistic": variable("pair voxel", "float32", "the analysis's statistic"),
    **_max_test("pair"),
    **_PAIR,
}
_STATISTICS = {
    "group_encoding": "r2_adj",
    "classification": "accuracy",
    "contrast": "t",
    "distance": "r",
}


def statistic_of(analysis: str) -> str:
    """The variable that holds its maps."""
    return _STATISTICS.get(analysis, "statistic")
