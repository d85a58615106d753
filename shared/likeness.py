"""Comparing a few hundred vectors with one another."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache

import numpy as np
from threadpoolctl import ThreadpoolController

from eragraph.shared.embedding import Vectors

_lock, _limit, _users = threading.Lock(), ExitStack(), 0
_controller = cache(ThreadpoolController)


@contextmanager
def one_thread() -> Iterator[None]:
    """BLAS's threads spin while they wait, which makes a small product thirty times as dear on a busy machine.

    Its setting is the whole process's, so the last caller to leave puts back what the first found.
    """
    global _users
    with _lock:
        if not _users:
            _limit.enter_context(_controller().limit(limits=1, user_api="blas"))
        _users += 1
    try:
        yield
    finally:
        with _lock:
            _users -= 1
            if not _users:
                _limit.close()


def alike_groups(vectors: Vectors, least: float) -> list[list[int]]:
    """Each vector joins the group whose mean it is most like, so that no chain of likenesses can form."""
    groups: list[list[int]] = []
    # Each group's products with every vector, and its length, follow from the products of the vectors with each other.
    products = vectors @ vectors.T
    of_sums, lengths = np.zeros_like(products), np.zeros(len(vectors), np.float32)
    for position, own in enumerate(products):
        likeness = of_sums[: len(groups), position] / lengths[: len(groups)]
        if not groups or likeness[n := int(likeness.argmax())] < least:
            n = len(groups)
            groups.append([])
        groups[n].append(position)
        lengths[n] = float(lengths[n] ** 2 + 2 * of_sums[n, position] + own[position]) ** 0.5 or 1.0
        of_sums[n] += own
    return groups
