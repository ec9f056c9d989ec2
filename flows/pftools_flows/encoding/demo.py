"""The demo: simulate people who follow a language model's layer, then run their study."""

from pathlib import Path

from pftools.encoding.features.stages import read_events
from pftools.simulate.encoding_demo import PLANTED_LAYER, SPACE, demo_stories, write_responses
from pftools_flows.encoding.fitting import extract_features
from pftools_flows.encoding.flow import encoding_study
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
