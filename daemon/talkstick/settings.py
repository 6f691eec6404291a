"""Settings: flags first, then TALKSTICK_* variables, then a TOML file, then these defaults."""

import difflib
import os
import re
import socket
import tomllib
from pathlib import Path
from typing import Annotated, Any, Literal

import platformdirs
from pydantic import AfterValidator, BeforeValidator, Field, ValidationError
from pydantic_settings import BaseSettings, EnvSettingsSource, NoDecode, SettingsConfigDict

from talkstick.audio.address import Address, looks_like_url
from talkstick.audio.channels import SPEAKERS, far_channel, parse_channels
from talkstick.audio.raw import Raw
from talkstick.engine.geometry import Geometry
from talkstick.engine.interface import Method
from talkstick.errors import SettingsError
from talkstick_protocol import DEFAULT_ENDPOINT

APP = "talkstick"
ENV_PREFIX = "TALKSTICK_"
SYSTEM_CONFIG = Path("/etc/talkstick/config.toml")
MAX_CONFIG_BYTES = 65_536

# os.path's version leaves "~nobody" as it is, where pathlib's raises.
UserPath = Annotated[Path, AfterValidator(lambda path: Path(os.path.expanduser(path)))]  # noqa: PTH111


def _data(name: str) -> Any:
    return Field(default_factory=lambda: platformdirs.user_data_path(APP) / name)


def _words(value: object) -> object:
    return value.replace(",", " ").split() if isinstance(value, str) else value


def _channels(value: object) -> tuple[int, ...] | None:
    """The word "all" lets a flag or a variable undo the file's setting."""
    return None if value in (None, "all") else parse_channels(value)


def _device(value: str | None) -> str | None:
    address = Address.of(value)
    return os.path.expanduser(address.target) if address and address.kind == "sdp" else value  # noqa: PTH111


def _far_end(value: str | None) -> str | None:
    """In one spelling. "off" lets a flag or a variable undo the file's setting."""
    text = (value or "").strip()
    if channel := far_channel(text):
        return f"channel:{channel}"
    return {"": None, "off": None, SPEAKERS: SPEAKERS}.get(text.casefold(), _device(text))


def _unless_off(value: str | None) -> str | None:
    """The word "off" lets a flag or a variable undo the file's setting."""
    text = (value or "").strip()
    return None if text.casefold() in ("", "off") else text


def _raw(value: str | None) -> str | None:
    return str(Raw.parse(text)) if (text := _unless_off(value)) else None


def _geometry(value: str | None) -> str | None:
    if text := _unless_off(value):
        Geometry.parse(text)
    return text


def _recogniser(value: str) -> str:
    kind, _, model = (part.strip() for part in value.partition(":"))
    if (kind.lower(), bool(model)) not in (("moonshine", False), ("whisper", True)):
        raise ValueError("should be moonshine, whisper:NAME or whisper:FOLDER")
    return f"whisper:{model}" if model else "moonshine"


def _origin(value: str) -> str:
    """As a browser writes it in the Origin header: lower case, with no path and no default port."""
    host = r"[a-z0-9_-]+(?:\.[a-z0-9_-]+)*|\[[0-9a-f:.]+\]"
    given = re.fullmatch(rf"(https?)://({host})(?::(\d{{1,5}}))?/?", value.strip().lower(), re.ASCII)
    if not given or int(given[3] or 0) > 65_535:
        raise ValueError("should list sites as in https://panel.example.org or http://10.0.0.5:8080")
    port = "" if given[3] in (None, {"http": "80", "https": "443"}[given[1]]) else f":{given[3]}"
    return f"{given[1]}://{given[2]}{port}"


def _default_control_socket() -> Path:
    if folder := os.environ.get("XDG_RUNTIME_DIR"):
        return Path(folder, APP, "control.sock")
    # As under cron. platformdirs would go on to /tmp, where anyone can be there first.
    usual = Path(f"/run/user/{os.getuid()}")
    return (usual / APP if os.access(usual, os.W_OK) else platformdirs.user_state_path(APP)) / "control.sock"


class Settings(BaseSettings):
    """Every key of the configuration file; docs/configuration.md describes them."""

    model_config = SettingsConfigDict(
        env_prefix=ENV_PREFIX, env_ignore_empty=True, extra="forbid", frozen=True, allow_inf_nan=False
    )

    room: str = Field(default_factory=socket.gethostname, min_length=1, max_length=100)
    device: Annotated[str | None, Field(min_length=1, repr=False), AfterValidator(_device)] = None
    channels: Annotated[tuple[int, ...] | None, NoDecode, BeforeValidator(_channels)] = None
    far_end: Annotated[str | None, Field(repr=False), AfterValidator(_far_end)] = None
    raw: Annotated[str | None, AfterValidator(_raw)] = None
    geometry: Annotated[str | None, AfterValidator(_geometry)] = None
    method: Method = Method.DEFAULT
    max_speakers: int | None = Field(default=None, ge=1)
    floor_hold_seconds: float = Field(default=1.0, ge=0, le=600)
    meeting_silence_seconds: float = Field(default=600.0, ge=1)
    keep_record_seconds: float = Field(default=3600.0, ge=0)
    archive_days: float = Field(default=0.0, ge=0, le=36_500)

    captions: bool = False
    recogniser: Annotated[str, AfterValidator(_recogniser)] = "moonshine"
    language: Annotated[str | None, AfterValidator(_unless_off)] = None
    archive_words: bool = False

    bind: str = DEFAULT_ENDPOINT
    allow_unencrypted_network: bool = False
    allow_all_local_accounts: bool = False
    control_socket: UserPath = Field(default_factory=_default_control_socket)
    control_group: str | None = None

    models: UserPath = _data("models")
    people: UserPath = _data("people.sqlite3")
    keys: UserPath = _data("keys")
    state: UserPath = Field(default_factory=lambda: platformdirs.user_state_path(APP))

    display_host: str = "127.0.0.1"
    display_port: int = Field(default=5578, ge=0, le=65_535)
    display_names: Annotated[list[str], NoDecode, BeforeValidator(_words)] = []
    display_origins: Annotated[
        list[Annotated[str, AfterValidator(_origin)]], NoDecode, BeforeValidator(_words)
    ] = []

    log_level: Literal["debug", "info", "warning", "error"] = "info"


def config_path(config: Path | None = None) -> Path | None:
    """The file that `load` reads: the one asked for, else the user's, else the machine's, if any."""
    if asked := config or os.environ.get(f"{ENV_PREFIX}CONFIG"):
        return Path(asked)
    places = (platformdirs.user_config_path(APP) / "config.toml", SYSTEM_CONFIG)
    # Unlike pathlib's, this is also false behind a folder that may not be entered.
    return next((path for path in places if os.path.exists(path)), None)  # noqa: PTH110


def load(config: Path | None = None, **flags: object) -> Settings:
    """Gather and check the settings. A flag that is None was not given."""
    path = config_path(config)
    filed = _read(path) if path else {}
    variables = EnvSettingsSource(Settings)()
    given = {key: value for key, value in flags.items() if value is not None}
    values: dict[str, Any] = filed | variables | given
    try:
        settings = Settings(**values)
    except ValidationError as error:
        problem = error.errors()[0]
        key = str(problem["loc"][0])
        if key in given:
            place = f"--{key.replace('_', '-')}"
        else:
            place = f"{ENV_PREFIX}{key.upper()}" if key in variables else f"{path}: {key}"
        message = problem["msg"].removeprefix("Value error, ")
        may_hold_password = key in ("device", "far_end") and looks_like_url(str(problem["input"]))
        typed = "" if may_hold_password else f", not {problem['input']!r}"
        raise SettingsError(f"{place}: {message}{typed}") from None
    if (stream := Address.of(settings.device)) and stream == Address.of(settings.far_end):
        raise SettingsError(f"{stream.shown} cannot be both the `device` and the `far_end`.")
    if (far := far_channel(settings.far_end)) in (settings.channels or ()):
        raise SettingsError(f"Channel {far} cannot be both one of `channels` and the `far_end`.")
    return settings


def _read(path: Path) -> dict[str, Any]:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_CONFIG_BYTES + 1)
        if len(content) > MAX_CONFIG_BYTES:
            raise SettingsError(f"{path}: is larger than the {MAX_CONFIG_BYTES} bytes that settings may take")
        values = tomllib.loads(content.decode("utf-8-sig"))
    except OSError as error:
        raise SettingsError(f"{path}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise SettingsError(f"{path}: is not UTF-8 text; save it as UTF-8") from error
    except (ValueError, RecursionError) as error:
        raise SettingsError(f"{path}: is not valid TOML: {error}") from error

    for key, value in values.items():
        if key not in Settings.model_fields:
            if isinstance(value, dict):
                raise SettingsError(f"{path}: unknown section {key!r}; all keys stand at the top level")
            nearest = difflib.get_close_matches(key.lower(), Settings.model_fields, n=1, cutoff=0)[0]
            raise SettingsError(f"{path}: unknown key {key!r}; did you mean {nearest!r}?")
        kind = Settings.model_fields[key].annotation
        if isinstance(value, bool) and kind is not bool:  # it would pass for the number 1 or 0
            raise SettingsError(f"{path}: {key}: cannot be true or false")
        if kind is Path and isinstance(value, str) and (not value or not value.isprintable()):
            raise SettingsError(f"{path}: {key}: {value!r} is not a path")
        # A relative path starts at the file, as a service has no working folder to speak of.
        if kind is Path and isinstance(value, str) and value[0] != "~":
            values[key] = path.absolute().parent / value
        elif key in ("device", "far_end") and _is_relative_sdp(str(value)):
            values[key] = str(path.absolute().parent / value.strip())
        elif key == "recogniser" and (folder := re.fullmatch(r"(?i)\s*whisper\s*:\s*(\..*)", str(value))):
            values[key] = f"whisper:{path.absolute().parent / folder[1]}"
    return values


def _is_relative_sdp(value: str) -> bool:
    text = value.strip().lower()
    return text.endswith(".sdp") and not text.startswith("~") and not looks_like_url(text)
