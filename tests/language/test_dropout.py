import pytest
import torch

from pftools.language.dropout import attend, dropout


@pytest.mark.parametrize("probability", [0.1, 0.5])
def test_values_are_dropped_independently_at_the_rate_and_keep_their_mean(probability):
    torch.manual_seed(0)
    values = dropout(torch.ones(100_003, 4), probability)
    assert values.unique().tolist() == pytest.approx([0, 1 / (1 - probability)], rel=1e-4)
    assert (values == 0).float().mean(dim=0).tolist() == pytest.approx([probability] * 4, abs=0.006)
    torch.testing.assert_close(torch.corrcoef(values.T), torch.eye(4), atol=0.015, rtol=0)


def test_attention_with_dropout_averages_to_torch_s_without():
    torch.manual_seed(0)
    inputs = torch.randn(3, 1, 2, 6, 4)
    expected = torch.nn.functional.scaled_dot_product_attention(*inputs, scale=0.3)
    draws = attend(*inputs.expand(3, 4000, 2, 6, 4), 0.1, 0.3)
    assert not torch.allclose(draws[0], draws[1])
    torch.testing.assert_close(draws.mean(dim=0), expected[0], atol=0.02, rtol=0)
