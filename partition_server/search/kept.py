"""A period never changes, so what is worked out of it can be kept for as long as it is open."""

from collections.abc import Callable
from functools import wraps
from typing import TypeVar, TypeVarTuple
from weakref import WeakKeyDictionary

from eragraph.partition_server.format.partition import Partition

Arguments = TypeVarTuple("Arguments")
Value = TypeVar("Value")


def kept(work: Callable[[Partition, *Arguments], Value]) -> Callable[[Partition, *Arguments], Value]:
    """Keeps each partition's last value, which must not refer to the partition."""
    known = WeakKeyDictionary[Partition, tuple[tuple[*Arguments], Value]]()

    @wraps(work)
    def recall(partition: Partition, /, *arguments: *Arguments) -> Value:
        last = known.get(partition)
        if not last or last[0] != arguments:
            last = known[partition] = arguments, work(partition, *arguments)
        return last[1]

    return recall
