"""Every dimension of a stored array."""

from pftools_schema.decoding import DECODING_DIMENSIONS
from pftools_schema.questions import QUESTIONS_DIMENSIONS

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
    "features": "a feature space, or a joint model of several",
    "story": "name of a test story",
    "layer": "layer of a network; 0 is its embedding",
    "comparison": "two models, joined by ` vs `",
    "part": "a unique or shared part of a joint model's variance",
    "roi": "name of a region of interest",
    "column": "column of a design: by feature space, then delay, then unit",
    "band": "name of a feature space within a model",
    "cluster": "a row of the cluster table",
    "site": "a cluster of a distance map, or its highest voxel",
    "lag": "segments by which a series follows the models' distance",
    "shift": "volumes by which a subject follows their group, or steps by which a text is turned",
    **QUESTIONS_DIMENSIONS,
    **DECODING_DIMENSIONS,
}
