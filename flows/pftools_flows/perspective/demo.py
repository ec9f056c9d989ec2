"""The demo: simulate listeners who follow two fine-tuned models, then run their study."""

from pathlib import Path

from pftools.inputs.corpora import CorpusReader
from pftools.inputs.problems import Problems
from pftools.perspective.model_stages import read_embeddings
from pftools.simulate.demo import demo_segments, write_listeners
from pftools_flows.perspective.flow import perspective_study
from pftools_flows.perspective.models import embed_story, fine_tune
from pftools_flows.perspective.study.variants import read_tasks
from pftools_flows.run import Run, study_flow
from pftools_flows.study import load_study


@study_flow("perspective-demo")
def perspective_demo(study_file: str, seed: int = 0) -> str:
    """The effects are planted from the models, so these come first; the study finds them cached."""
    study = load_study(study_file)
    problems = Problems()
    tasks = read_tasks(study.models, CorpusReader(), problems)
    problems.raise_any(study_file)
    with Run(study) as run:
        trained = fine_tune(run, study.models, tasks)
        embeddings = embed_story(run, study.models, trained, demo_segments())
        with run.reporting("Simulate the listeners") as progress:
            write_listeners(Path(study_file).parent, read_embeddings(embeddings), seed, progress)
    return perspective_study(study_file)
