"""The demos: simulate people who follow a layer or some answers, then run their study."""

from pathlib import Path

from pftools.encoding.feature_stages import read_events
from pftools.encoding.questions.answering import Answering
from pftools.simulate import questions_demo as simulated
from pftools.simulate.encoding_demo import (
    PLANTED_LAYER,
    SPACE,
    TEST_STORIES,
    demo_stories,
    write_responses,
)
from pftools_flows.encoding.fitting import extract_features
from pftools_flows.encoding.flow import encoding_study
from pftools_flows.encoding.questions import answer_questions
from pftools_flows.run import Run, study_flow
from pftools_flows.study import load_study


@study_flow("encoding-demo")
def encoding_demo(study_file: str, seed: int = 0) -> str:
    """The responses are planted from the features, so these come first, and stay in the cache."""
    study, folder = load_study(study_file, "encoding"), Path(study_file).parent
    stories = demo_stories(folder)
    with Run(study) as run:
        features = extract_features(run, SPACE, study.features[SPACE], stories)
        planted = {name: read_events(own[PLANTED_LAYER]) for name, own in features.events.items()}
        with run.reporting("Simulate the listeners") as progress:
            write_responses(folder, stories, planted, seed, progress)
    return encoding_study(study_file)


@study_flow("questions-demo")
def questions_demo(study_file: str, seed: int = 0) -> str:
    study, folder = load_study(study_file, "encoding"), Path(study_file).parent
    stories, name = demo_stories(folder), simulated.SPACE
    training = [story for story in stories if story not in TEST_STORIES]
    with Run(study) as run:
        answering = Answering(study.features[name], stories, training, run.cache)
        answers = answer_questions(run, name, answering).stories
        planted = {story: read_events(stored) for story, stored in answers.items()}
        with run.reporting("Simulate the listeners") as progress:
            simulated.write_responses(folder, planted, seed, progress)
    return encoding_study(study_file)
