"""Permuted blocks, which keep the arms level within each stratum."""

from collections.abc import Iterator
from random import Random

# Sizes vary, so that the last arm of a block can't be worked out from those before it.
CONTROLS_IN_A_BLOCK = (1, 2, 3)


def are_controls(seed: str, stratum: str, one_control_in: int) -> Iterator[bool]:
    """The endless sequence of one stratum's arms."""
    # Python promises the same `random()` from a seed in every version, but not the same shuffle.
    draw = Random(f"{seed}/{stratum}").random  # noqa: S311 (The seed is the secret.)
    while True:
        controls = CONTROLS_IN_A_BLOCK[int(draw() * len(CONTROLS_IN_A_BLOCK))]
        block = [place < controls for place in range(controls * one_control_in)]
        yield from sorted(block, key=lambda _: draw())
