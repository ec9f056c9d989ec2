"""The nodes of an encoding study's results and of its saved models. `*` stands for any name."""

from pftools_schema.declaration import Variable, variable
from pftools_schema.space import SPACE

_MAP, _PAIR = "features voxel", "comparison voxel"

ENCODING_NODES: dict[str, dict[str, Variable]] = {
    "space/*": SPACE,
    "encoding/*": {
        "r": variable(_MAP, "float32", "Pearson r on the test stories"),
        "r2": variable(_MAP, "float32", "R² on the test stories"),
        "story_r": variable("features story voxel", "float32", "Pearson r on each test story"),
        "p": variable(_MAP, "float64", "one-sided p against surrogates of the prediction"),
        "q": variable(_MAP, "float64", "Benjamini–Hochberg q"),
        "permutations": variable(_MAP, "int32", "permutations behind this p"),
        "p_fwer": variable(_MAP, "float64", "one-sided p, family-wise over voxels"),
        "null_max": variable("features permutation", "float32", "largest null r of any voxel"),
        "tested_max": variable("features", "float32", "largest r of any voxel, as tested"),
        "ceiling": variable("voxel", "float32", "the highest r that the test data's noise allows"),
        "r_normalised": variable(_MAP, "float32", "r as a share of the ceiling"),
        "cv_r2": variable(_MAP, "float32", "cross-validated R² on the training stories"),
        "alpha": variable(_MAP, "float32", "the chosen penalty"),
        "columns": variable("features", "int32", "columns of the design"),
        "chosen_layer": variable("features", "int32", "the layer that training chose, or -1"),
        "layer_cv_r2": variable("features layer", "float64", "mean cv_r2 of each layer tried"),
        "difference": variable(_PAIR, "float32", "the first model's r less the second's"),
        "difference_p": variable(_PAIR, "float64", "the larger p of two tests by swaps in blocks"),
        "difference_q": variable(_PAIR, "float64", "q among the voxels that training predicts"),
        "difference_p_fwer": variable(_PAIR, "float64", "the same, family-wise over voxels"),
        "mean_difference_p": variable(
            "comparison", "float64", "the same tests of the voxels' mean"
        ),
        "variance": variable("part voxel", "float32", "unique or shared R² on the test stories"),
        "in_roi": variable("roi voxel", "bool", "whether the voxel lies in the region"),
    },
    "model": {
        "weights": variable("voxel column", "float32", "z-scored response per scaled feature"),
        "band_alpha": variable("voxel band", "float32", "the penalty on each feature space"),
        "column_band": variable("column", "int32", "the column's place along `band`"),
        "column_delay": variable("column", "int32", "its delay in volumes"),
        "column_unit": variable("column", "int32", "its unit or component within the space"),
    },
    "scaling/*": {
        "mean": variable("unit", "float32", "mean over the training volumes"),
        "scale": variable("unit", "float32", "standard deviation; infinite for a constant unit"),
        "projection": variable("unit component", "float32", "principal axes of the z-scores"),
    },
}
