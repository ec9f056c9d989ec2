"""The nodes of a decoding study's results and of its saved decoders."""

from pftools_schema.declaration import Variable, variable

DECODING_DIMENSIONS: dict[str, str] = {
    "word": "position of a word in a text or a vocabulary, from 0",
    "reference_word": "position of a word in the reference text, from 0",
    "null": "a null sequence, from 0",
    "metric": "a measure of likeness: similarity, wer, bleu1, meteor or bertscore",
    "window": "the centre of a window of text, in seconds",
    "reference_window": "the centre of a window of the reference, in seconds",
    "sparse_window": "the centre of one of the windows in which null sequences are scored",
    "candidate": "a reference text of the same person and task",
    "volume": "position of a volume, from 0",
    "delay": "position in the list of delays",
    "selected": "position among the voxels that are read",
    "phrase": "twelve consecutive words",
    "other_column": "`column`, as the second axis of a square matrix",
    "other_component": "`component`, as the second axis of a square matrix",
}

_READ = variable("selected", "int64", "the voxel's position on the full axis")

DECODING_NODES: dict[str, dict[str, Variable]] = {
    "decoding/*/*": {
        "text": variable("word", "str", "the decoded word"),
        "time": variable("word", "float64", "its time in seconds, from the predicted word rate"),
        "word_rate": variable("volume", "float32", "predicted words per volume"),
        "null_text": variable("null word", "str", "words from the same search, judged by chance"),
        "reference_text": variable("reference_word", "str", "the true word"),
        "reference_time": variable("reference_word", "float64", "its time in seconds"),
        "word_rate_r": variable("", "float64", "Pearson r of the predicted and the true word rate"),
        "score": variable("metric", "float64", "the mean of the windows' scores"),
        "null_score": variable("null metric", "float64", "that of each null sequence"),
        "window_score": variable("metric window", "float32", "NaN where it was not computed"),
        "null_window_score": variable("null metric sparse_window", "float32", "a null's score"),
        "similarity": variable("window reference_window", "float32", "cosine of the embeddings"),
        "window_rank": variable("window", "float32", "percentile rank of the matching window"),
        "rank": variable("", "float64", "identification: the mean of window_rank; chance is 0.5"),
        "null_rank": variable("null", "float64", "that of each null sequence"),
        "shift_similarity": variable("shift", "float64", "mean similarity of even passages"),
        "p": variable("", "float64", "one-sided p of the first shift_similarity among all"),
        "story_similarity": variable("candidate", "float64", "mean similarity to each reference"),
        "identified": variable("", "bool", "whether the run's own reference is the most similar"),
    },
    "decoder": {
        "voxel_read": _READ,
        "filter": variable("selected column", "float32", "noise precision times the weights"),
        "curvature": variable("column other_column", "float32", "the weights times the filter"),
        "mean_word": variable("unit", "float32", "the mean features of the training words"),
    },
    "vocabulary": {
        "text": variable("word", "str", "a word that the decoder can say"),
        "count": variable("word", "int64", "its occurrences in training"),
        "stem": variable("word", "int64", "the number of its stem; -1 for a function word"),
        "typical": variable("word component", "float32", "its mean scaled features"),
        "carry": variable("component other_component", "float32", "from a word to the next"),
    },
    "word_rate/*": {
        "voxel_read": _READ,
        "weights": variable("delay selected", "float32", "words per z-score of a later response"),
        "mean": variable("", "float64", "words per volume"),
    },
    "familiarity": {
        "voxel_read": _READ,
        "trace": variable("selected volume", "float32", "a few voxels' training responses"),
        "story_of": variable("volume", "int32", "the training story of each volume"),
        "phrase_digest": variable(
            "phrase", "int64", "sorted digests of the training texts' phrases"
        ),
    },
}
