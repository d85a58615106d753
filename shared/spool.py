"""A list that is kept on disk, for more documents than memory should hold."""

import pickle
import weakref
from collections.abc import Iterable, Sequence
from tempfile import SpooledTemporaryFile
from typing import TypeVar, overload

T = TypeVar("T")

_IN_MEMORY = 1 << 20


class Spool(Sequence[T]):
    """Items are appended and read back as copies. The file has no name, and goes with the process."""

    def __init__(self, items: Iterable[T] = ()) -> None:
        self._file = SpooledTemporaryFile(_IN_MEMORY)  # noqa: SIM115 (it lives as long as the spool)
        self._offsets = [0]
        weakref.finalize(self, self._file.close)
        for item in items:
            self.append(item)

    def append(self, item: T) -> None:
        self._file.seek(self._offsets[-1])
        pickle.dump(item, self._file)
        self._offsets.append(self._file.tell())

    def __len__(self) -> int:
        return len(self._offsets) - 1

    @overload
    def __getitem__(self, index: int) -> T: ...
    @overload
    def __getitem__(self, index: slice) -> list[T]: ...
    def __getitem__(self, index: int | slice) -> T | list[T]:
        if isinstance(index, slice):
            return [self[row] for row in range(len(self))[index]]
        self._file.seek(self._offsets[range(len(self))[index]])
        item: T = pickle.load(self._file)
        return item
