import pytest
import torch

from pftools.language.frozen_cache import FrozenCache

STATES = torch.arange(2500.0).reshape(50, 50)
ROOM_FOR_THREE = 35_000


def held(cache, keys):
    return "".join(key for key in keys if cache.get(key) is not None)


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_another_run_reads_what_was_kept(dtype, tmp_path):
    FrozenCache(tmp_path).put("a", STATES.to(dtype))
    torch.testing.assert_close(FrozenCache(tmp_path).get("a"), STATES.to(dtype), rtol=0, atol=0)


def test_a_full_cache_keeps_what_this_run_uses_and_drops_what_earlier_ones_left(tmp_path):
    first = FrozenCache(tmp_path, ROOM_FOR_THREE)
    for key in "abcde":
        first.put(key, STATES)
    assert held(first, "abcde") == "abc"

    second = FrozenCache(tmp_path, ROOM_FOR_THREE)
    second.get("a")
    second.put("f", STATES)
    assert held(second, "abcf") == "acf"
    assert sum(file.stat().st_size for file in tmp_path.iterdir()) <= ROOM_FOR_THREE


@pytest.mark.parametrize("damage", [lambda data: data[:100], lambda data: data[:-1] + b"\x01"])
def test_a_damaged_file_is_a_miss(damage, tmp_path):
    cache = FrozenCache(tmp_path)
    cache.put("a", STATES)
    (file,) = tmp_path.iterdir()
    file.write_bytes(damage(file.read_bytes()))
    assert cache.get("a") is None
