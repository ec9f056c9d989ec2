"""Every dimension of a stored array."""

DIMENSIONS = {
    "subject": "participant ID",
    "group": "group of listeners",
    "voxel": "position on the full voxel or region axis, from 0",
    "axis": "the three axes of the image grid",
    "mesh_vertex": "a vertex of the cortical mesh",
    "mesh_face": "a triangle of the cortical mesh",
    "time": "a volume's centre in seconds on the story's clock, lag removed",
    "segment": "position of a segment in the story, from 0",
    "permutation": "number of the permutation, from 1",
    "model": "a fine-tuned variant, or `base`",
    "task": "the classification task of the variant with that name",
    "epoch": "training epoch, from 1",
    "trial": "a trial of the search over hyperparameters, from 0",
    "check": "the study repeated with another training seed or number of components",
    "map": "one of the study's own maps, as `node: group or pair`",
    "unit": "hidden unit of a language model",
    "component": "principal component of the embeddings",
    "pair": "models compared, one per group; the study's own come first",
    "cluster": "a row of the cluster table",
}
