"""What callers give the library, checked: a wrong type is a TypeError and a wrong value a ValueError."""

from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from numbers import Integral, Real
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from talkstick.audio.convert import HEADROOM, HIGHEST_RATE_HZ, LOWEST_RATE_HZ
from talkstick.engine.geometry import Geometry
from talkstick.engine.interface import MOST_CHANNELS, Floats, Method, Voiceprint
from talkstick.errors import FileError, ModelError
from talkstick.models import adapter
from talkstick.models.adapter import Models

Block = NDArray[Any]


def whole(value: object, what: str, *, least: int, most: int | None = None) -> int:
    """48000.0 will do for 48000."""
    if isinstance(value, bool) or not isinstance(value, Real):
        raise TypeError(f"{what} must be a whole number, not {type(value).__name__}.")
    number = float(value)
    if not number.is_integer() or number < least or (most is not None and number > most):
        bounds = f"of {least} or more" if most is None else f"from {least} to {most}"
        raise ValueError(f"{what} must be a whole number {bounds}, not {value}.")
    return int(number)


def rate(hertz: object) -> int:
    return whole(hertz, "rate, in Hz,", least=LOWEST_RATE_HZ, most=HIGHEST_RATE_HZ)


def channels(given: int | Sequence[int]) -> tuple[int, ...]:
    """The input's number for each column."""
    if isinstance(given, Integral | str) or not isinstance(given, Sequence):
        return tuple(range(1, whole(given, "channels", least=1, most=MOST_CHANNELS) + 1))
    whole(len(given), "The number of channels", least=1, most=MOST_CHANNELS)
    return tuple(whole(number, "A channel's number", least=1) for number in given)


def max_speakers(most: int | None) -> int | None:
    return None if most is None else whole(most, "max_speakers", least=1)


def speakers(count: int | None, most: int | None) -> int | None:
    """The known number of speakers, which `max_speakers`, given as `most`, must allow."""
    return None if count is None else whole(count, "speakers", least=1, most=max_speakers(most))


def geometry(given: str | Geometry | None, channels: int | None = None) -> Geometry | None:
    """The microphones' positions. A recording's `channels` are known, and must fit them."""
    if isinstance(given, str):
        try:
            given = Geometry.parse(given)
        except ValueError as error:
            raise ValueError(f"geometry {error}.") from error
    elif not isinstance(given, Geometry | None):
        raise TypeError(f'geometry must be text such as "0,0;0.1,0", not {type(given).__name__}.')
    if given and channels and (problem := given.problem(channels)):
        raise ValueError(problem)
    return given


def method(name: str) -> Method:
    if name not in tuple(Method):
        raise ValueError(f"method must be one of {', '.join(Method)}, not {name!r}.")
    return Method(name)


def moment(time: object) -> datetime | None:
    if time is None:
        return None
    if not isinstance(time, datetime):
        raise TypeError(f"started must be a datetime, not {type(time).__name__}.")
    if time.utcoffset() is None:
        raise ValueError("started needs a time zone.")
    return time.astimezone(UTC)


def models(given: str | PathLike[str] | Models | None) -> Models:
    """By default those that `talkstick file` would use."""
    if isinstance(given, Models):
        return given
    if given is None:
        from talkstick import settings

        return adapter.configured(settings.load(), strict=True)
    if not (folder := Path(given).expanduser()).is_dir():
        raise ModelError(f"{folder}: there is no such models folder.")
    return adapter.load(folder, strict=True)


def people(
    given: str | PathLike[str] | Mapping[str, Voiceprint] | None, loaded: str | PathLike[str] | Models | None
) -> Mapping[str, Voiceprint]:
    if given is None or isinstance(given, Mapping):
        if not all(isinstance(voiceprint, Voiceprint) for voiceprint in (given or {}).values()):
            raise TypeError("people must be the path of a people store, or map names to voiceprints.")
        return given or {}
    from talkstick.people.store import PeopleStore
    from talkstick.people.voices import voiceprints

    if not (path := Path(given).expanduser()).is_file():
        raise FileError(f"{path}: there is no such people store.")
    return voiceprints(PeopleStore(path), models(loaded))


def samples(given: ArrayLike, what: str) -> Block:
    """[frames, channels], of a type that `floats` takes."""
    array = np.asarray(given)
    if array.dtype.kind != "f" and (array.dtype.kind != "i" or array.dtype.itemsize not in (2, 4)):
        found = array.dtype if isinstance(given, np.ndarray) else type(given).__name__
        hint = ' np.frombuffer(data, "<i2") reads 16-bit PCM.' if isinstance(given, bytes | bytearray) else ""
        raise TypeError(f"{what} must be an array of floats in ±1, int16 or int32, not {found}.{hint}")
    if array.ndim not in (1, 2):
        raise ValueError(f"{what} must have the shape [frames] or [frames, channels], not {array.shape}.")
    return array if array.ndim == 2 else array[:, None]


def block(given: ArrayLike, width: int, what: str) -> Block:
    """Like `samples`, with `width` channels."""
    array = samples(given, what)
    if array.shape[1] != width:
        shape = "[frames]" if width == 1 else f"[frames, {width}]"
        hint = " If it is [channels, frames], transpose it." if len(array) == width else ""
        raise ValueError(f"{what} must have the shape {shape}, not {np.shape(given)}.{hint}")
    return array


def floats(array: Block) -> Floats:
    """In ±1. A few samples far beyond that are damage, which the converter mends; many are a wrong scale."""
    if array.dtype.kind == "i":
        return np.multiply(array, 2.0 ** (1 - 8 * array.dtype.itemsize), dtype=np.float32, order="C")
    if (
        array.max() > HEADROOM
        and np.count_nonzero(abs(array[np.isfinite(array)]) > HEADROOM) > array.size / 2
    ):
        raise ValueError(f"Floats must be in ±1, but these reach {np.nanmax(array):g}. Divide by full scale.")
    return np.ascontiguousarray(array, np.float32)
