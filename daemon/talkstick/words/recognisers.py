"""Finds and loads the recogniser that the settings name. Nothing here reaches the network."""

from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

from talkstick.errors import ModelError, SettingsError
from talkstick.words import moonshine, whisper
from talkstick.words.interface import Recogniser

MOONSHINE, WHISPER = "moonshine", "whisper:"


@dataclass(frozen=True, slots=True)
class Location:
    """Where a recogniser's files are. `hub_name` is what Whisper's are fetched by."""

    folder: Path
    files: tuple[str, ...]
    fetchable: bool = True
    hub_name: str | None = None

    @property
    def missing(self) -> list[str]:
        return [name for name in self.files if not (self.folder / name).is_file()]


def locate(models: Path, name: str) -> Location:
    """`name` is "moonshine", "whisper:NAME" or "whisper:FOLDER". A folder starts with /, . or ~."""
    if name == MOONSHINE:
        return Location(models / MOONSHINE, moonshine.FILES)
    if not name.startswith(WHISPER) or not (model := name.removeprefix(WHISPER).strip()):
        raise SettingsError(f"recogniser: should be moonshine, whisper:NAME or whisper:FOLDER, not {name!r}.")
    if model.startswith(("/", ".", "~")):
        return Location(Path(model).expanduser(), whisper.FILES, fetchable=False)
    return Location(models / f"whisper-{model.replace('/', '--')}", whisper.FILES, hub_name=model)


def need_whisper() -> None:
    if find_spec("faster_whisper") is None:
        raise ModelError("Whisper needs the extra: run `pip install '.[whisper]'` in Talkstick's folder.")


def language_code(language: str | None) -> str | None:
    """ "de" for "DE", "de-CH" or "de_CH.UTF-8"."""
    return (language or "").strip().lower().replace("_", "-").partition("-")[0] or None


def check(models: Path, name: str = MOONSHINE, language: str | None = None) -> Location:
    """Raise what `load` would for a wrong setting or a missing file, without loading anything."""
    location = locate(models, name)
    if name != MOONSHINE:
        need_whisper()
    elif language_code(language) not in (None, "en"):
        raise SettingsError(
            f"language: Moonshine knows only English. For {language!r}, set recogniser to whisper:base."
        )
    try:
        missing = location.missing
    except OSError as error:
        raise ModelError(f"{location.folder}: {error.strerror}") from error
    if missing and location.fetchable:
        raise ModelError(f"Words need the recogniser, which is not in {models}. Run {_fetch_command(name)}.")
    if missing:
        raise ModelError(f"{location.folder}: is not a model for faster-whisper; it has no {missing[0]}.")
    return location


def load(models: Path, name: str = MOONSHINE, language: str | None = None) -> Recogniser:
    """The recogniser `name`, from the models folder."""
    location = check(models, name, language)
    try:
        if name == MOONSHINE:
            return moonshine.Moonshine(location.folder)
        return whisper.Whisper(location.folder, language_code(language))
    except SettingsError:
        raise
    except Exception as error:  # The errors of onnxruntime, CTranslate2 and json share no narrower base.
        reason = " ".join(str(error).split())[:200]
        remedy = f" Run {_fetch_command(name)} to replace it." if location.fetchable else ""
        raise ModelError(
            f"{location.folder}: is damaged or not the right model ({reason}).{remedy}"
        ) from error


def _fetch_command(name: str) -> str:
    return f"`talkstick models fetch --captions{'' if name == MOONSHINE else f' --recogniser {name}'}`"
