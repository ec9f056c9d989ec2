"""What every kind of study file shares: how it is read, checked and described."""

from pftools_flows.study.kinds import kind_of, study_template
from pftools_flows.study.loading import load_study

__all__ = ["kind_of", "load_study", "study_template"]
