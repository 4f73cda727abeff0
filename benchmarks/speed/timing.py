import resource
import time
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from django.test import Client

Figures = Iterator[tuple[str, str]]
Work = Callable[[], object]
REPEATS = 20


def seconds(work: Work) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def p95(work: Work) -> float:
    """In seconds, after one call that fills what a running server would have in memory."""
    work()
    return float(np.quantile([seconds(work) for _ in range(REPEATS)], 0.95))


def in_ms(time: float) -> str:
    return f"{time * 1000:,.0f} ms"


def peak_memory() -> str:
    return f"{resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20:.2f} GB"


class CheckedClient(Client):
    """A refusal is quick, so one must never be timed."""

    def generic(self, *args: Any, **options: Any) -> Any:
        options["secure"] = True
        response = super().generic(*args, **options)
        if response.status_code >= 400 or "login" in response.get("Location", ""):
            raise RuntimeError(f"{args[1]}: {response.status_code} {response.content[:300]!r}")
        return response
