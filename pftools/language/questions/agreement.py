"""How closely one set of answers follows another, question by question."""

import numpy as np
import pandas as pd


def agreement(teacher: np.ndarray, student: np.ndarray) -> pd.DataFrame:
    """Of (text, question) probabilities, over the texts that both answered.

    Where yes is rare, always saying no agrees almost always; kappa and r are not fooled by that.
    """
    answered = np.isfinite(teacher) & np.isfinite(student)
    one, other = (pd.DataFrame(each, dtype=float).where(answered) for each in (teacher, student))
    says, echoes = ((each > 0.5).astype(float).where(answered) for each in (one, other))
    same = 1 - (says - echoes).abs().mean()
    chance = says.mean() * echoes.mean() + (1 - says.mean()) * (1 - echoes.mean())
    spread = one.std(ddof=0) * other.std(ddof=0)
    covariance = ((one - one.mean()) * (other - other.mean())).mean()
    return pd.DataFrame(
        {
            "held_out": answered.sum(axis=0),
            "agreement": same,
            "kappa": (same - chance) / (1 - chance).where(chance < 1),
            "agreement_r": covariance / spread.where(spread > 1e-12),
        }
    )
