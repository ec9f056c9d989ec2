"""The demo: simulate a person who follows a language model's layer, then decode them."""

from pathlib import Path

from pftools.encoding.features.base import loaded
from pftools.simulate.decoding import simulate_person
from pftools_flows.decoding.flow import decoding_study
from pftools_flows.decoding.plan import require_libraries
from pftools_flows.run import Run, study_flow
from pftools_flows.study import load_study


@study_flow("decoding-demo")
def decoding_demo(study_file: str, seed: int = 0) -> str:
    require_libraries()
    study = load_study(study_file, "decoding")
    with Run(study) as run, run.reporting("Simulate the person"):
        space = study.language_model.space()
        simulate_person(Path(study_file).parent, space, seed, device=run.settings.device)
        loaded.cache_clear()
    return decoding_study(study_file)
