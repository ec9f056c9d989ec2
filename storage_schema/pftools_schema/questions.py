"""The nodes of the question-answering models in an encoding study, and of their answers."""

from pftools_schema.declaration import Variable, variable

QUESTIONS_DIMENSIONS: dict[str, str] = {
    "question": "a yes/no question",
    "kept_question": "a question that the model uses",
    "question_count": "how many of the best questions a model uses",
    "span": "a word with those before it, or a volume if the answers came by volume",
    "example": "place among the spans that score highest, from 0",
}

_YES = variable("span question", "float32", "probability of yes; NaN where there is no answer")
_TEXT = variable("span", "str", "the words of the span")
_EXAMPLE = "question example"

QUESTIONS_NODES: dict[str, dict[str, Variable]] = {
    "answers/*": {
        "asked": variable("question", "int64", "spans that the answerer was asked about"),
        "missing": variable("question", "int64", "refused, unreadable or absent answers"),
        "mean_yes": variable("question", "float32", "mean answer over all spans"),
        "held_out": variable("question", "int64", "answered spans that the student was not taught"),
        "agreement": variable("question", "float32", "share of those on the teacher's side of ½"),
        "kappa": variable("question", "float32", "Cohen's κ of student and teacher on those"),
        "agreement_r": variable("question", "float32", "Pearson r of their probabilities on those"),
        "example_text": variable(_EXAMPLE, "str", "a span that scores highest"),
        "example_story": variable(_EXAMPLE, "str", "its story"),
        "example_yes": variable(_EXAMPLE, "float32", "its answer"),
    },
    "questions/*/*": {
        "weights": variable("kept_question voxel", "float32", "weight, summed over the delays"),
        "rank": variable("question", "int32", "order of entry into the elastic net, from 1"),
        "strength": variable("question", "float64", "highest strength that selects it, or 0"),
        "components_cv_r2": variable(
            "question_count", "float64", "mean cross-validated R² of the training components"
        ),
        "mean_r": variable("question_count", "float64", "mean test r; NaN where not fitted"),
    },
    "spans": {
        "yes": _YES,
        "text": _TEXT,
        "span_story": variable("span", "str", "its story"),
        "span_time": variable("span", "float64", "its time in seconds on the audio's clock"),
    },
    "teacher": {
        "yes": _YES,
        "text": _TEXT,
        "held_out": variable("span", "bool", "whether it was kept from the student"),
    },
}
