"""A cache for compiled kernels that can only ever cost time.

numba's own trusts its files and its disk: after a power cut it raises at every start or runs damaged machine
code, and on a full disk it fails the call. It has no public hook for either, hence the subclasses.
"""

import io
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from numba.core.caching import FunctionCache, IndexDataCacheFile
from numba.core.runtime.nrt import rtsys

_CHECKSUM_BYTES = 4


def keep_compiled(jitted: Any, function: Callable[..., object], stamp: object) -> None:
    """In place of `cache=True`. Code from another `stamp`, or from an older file, is not used."""
    with suppress(RuntimeError):  # The install and the home folder are both read-only.
        jitted._cache = _Cache(function, stamp)


class _Cache(FunctionCache):
    def __init__(self, function: Callable[..., object], stamp: object) -> None:
        super().__init__(function)
        stamp = stamp, self._impl.locator.get_source_stamp()
        self._cache_file = _CheckedFiles(self.cache_path, self._impl.filename_base, stamp)

    def load_overload(self, sig: object, target_context: object) -> object:
        # numba would first load the whole compiler, for 8 MB and 0.3 s. Compiled code needs only the runtime.
        rtsys.initialize(target_context)
        return self._load_overload(sig, target_context)

    def save_overload(self, sig: object, data: object) -> None:
        with suppress(OSError):
            super().save_overload(sig, data)


class _CheckedFiles(IndexDataCacheFile):
    """Each file ends with its CRC. One that fails the check counts as missing, and is written anew."""

    def save(self, key: object, data: object) -> None:
        super().save(key, (self._source_stamp, key, data))

    def load(self, key: object) -> object:
        # The index is written first. If the code then could not be, its file still holds other code.
        stamp, saved_key, data = super().load(key) or (None, None, None)
        return data if (stamp, saved_key) == (self._source_stamp, key) else None

    def _load_index(self) -> object:
        return super()._load_index() if _is_usable(self._index_path) else {}

    def _load_data(self, name: str) -> object:
        return super()._load_data(name) if _is_usable(self._data_path(name)) else None

    @contextmanager
    def _open_for_write(self, filepath: str) -> Iterator[io.BytesIO]:
        content = io.BytesIO()
        yield content
        with super()._open_for_write(filepath) as file:
            file.write(content.getvalue() + _checksum(content.getvalue()))


def _is_usable(path: str) -> bool:
    try:
        stored = Path(path).read_bytes()
    except OSError:
        return False
    return stored[-_CHECKSUM_BYTES:] == _checksum(stored[:-_CHECKSUM_BYTES])


def _checksum(content: bytes) -> bytes:
    # With a start value other than 0, a file of zeros fails the check too.
    return zlib.crc32(content, 1).to_bytes(_CHECKSUM_BYTES)
