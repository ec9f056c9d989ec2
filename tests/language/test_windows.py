from hypothesis import given
from hypothesis import strategies as st

from pftools.language.windows import passes


@given(st.lists(st.integers(1, 40), min_size=1, max_size=30), st.integers(1, 90), st.booleans())
def test_passes_hold_every_window_once_and_as_many_as_fit(lengths, tokens, padded):
    def size(run):
        return len(run) * max(run) if padded else sum(run)

    runs = list(passes(lengths, tokens, padded))
    assert [length for run in runs for length in lengths[run]] == lengths
    assert all(size(lengths[run]) <= tokens or len(lengths[run]) == 1 for run in runs)
    assert all(size(lengths[run.start : run.stop + 1]) > tokens for run in runs[:-1])
