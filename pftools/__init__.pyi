from . import plots as plots
from .compute.fanout import Execution as Execution
from .decoding.saving import load_decoder as load_decoder
from .encoding.estimators import BandedRidgeCV as BandedRidgeCV
from .encoding.estimators import RidgeCV as RidgeCV
from .encoding.model import load_encoding_model as load_encoding_model
from .errors import InputError as InputError
from .errors import StoreError as StoreError
from .inputs.words import read_words as read_words
from .perspective.classification import classify_perspective as classify_perspective
from .perspective.distance import distance_correlation as distance_correlation
from .perspective.embeddings import embed_segments as embed_segments
from .perspective.embeddings import model_distance as model_distance
from .perspective.embeddings import reduce_embeddings as reduce_embeddings
from .perspective.group_encoding import group_encoding as group_encoding
from .perspective.intersubject import isc as isc
from .perspective.intersubject import select_voxels as select_voxels
from .perspective.ratings import ratings_correlation as ratings_correlation
from .store.results import open_results as open_results

__version__: str
