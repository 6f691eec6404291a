"""Where the two networks come from, and their download. Only `talkstick models fetch` calls out."""

import hashlib
import itertools
import os
import tempfile
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from talkstick.errors import ModelError
from talkstick.models.adapter import SEGMENTATION_FILE, VOICE_FILE

# How long a hub that says nothing may hold up `make run`.
ANSWER_SECONDS = 10


@dataclass(frozen=True, slots=True)
class Download:
    """A network's name in the models folder, and its one file on the Hugging Face hub."""

    file: str
    title: str
    licence: str
    repository: str
    path: str
    revision: str
    sha256: str

    def matches(self, path: Path) -> bool:
        """Whether `path` holds exactly this network."""
        try:
            with path.open("rb") as file:
                return hashlib.file_digest(file, "sha256").hexdigest() == self.sha256
        except OSError:
            return False


NETWORKS = (
    Download(
        SEGMENTATION_FILE,
        title="pyannote segmentation 3.0",
        licence="MIT",
        repository="onnx-community/pyannote-segmentation-3.0",
        path="onnx/model.onnx",
        revision="733a93b6473d019a773298e08cefa686894b1854",
        sha256="057ee564753071c0b09b5b611648b50ac188d50846bff5f01e9f7bbf1591ea25",
    ),
    Download(
        VOICE_FILE,
        title="3D-Speaker CAM++",
        licence="Apache-2.0",
        repository="csukuangfj/speaker-embedding-models",
        path="3dspeaker_speech_campplus_sv_zh_en_16k-common_advanced.onnx",
        revision="0743f301363dec56491a490f6d6cbc9d67f9a3bf",
        sha256="aa3cfc16963a10586a9393f5035d6d6b57e98d358b347f80c2a30bf4f00ceba2",
    ),
)


def fetch(download: Download, folder: Path) -> Path | None:
    """Put the network into `folder`, whole and with the right hash, or raise ModelError and change nothing.

    A file that had its name may be the user's only copy, so it is moved aside. Returns where to.
    """
    target, aside = folder / download.file, None
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        # Inside the folder, because a move is atomic only within one file system.
        with tempfile.TemporaryDirectory(prefix=".fetch-", dir=folder) as scratch:
            draft = _download(download, scratch)
            if not download.matches(draft):
                raise ModelError("what arrived has the wrong hash")
            with draft.open("rb") as file:
                os.fsync(file.fileno())
            if target.exists():
                names = (folder / f"{download.file}.old{number or ''}" for number in itertools.count())
                aside = target.rename(next(name for name in names if not os.path.lexists(name)))
            draft.replace(target)
    except OSError as error:
        raise ModelError(f"{folder}: {error.strerror}") from error
    return aside


@contextmanager
def from_hub() -> Iterator[None]:
    """Around a download: no telemetry, and one line for whatever goes wrong."""
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    import huggingface_hub

    huggingface_hub.logging.set_verbosity_error()  # type: ignore[no-untyped-call]
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except Exception as error:  # Its errors, and those of its two transports, have no common root.
        raise ModelError(_reason(error)) from error


def _download(download: Download, scratch: str) -> Path:
    """The library draws the progress bar, on a terminal."""
    with from_hub():
        import huggingface_hub

        # Without `force_download`, a hub that is out of reach is tried again for minutes.
        return Path(
            huggingface_hub.hf_hub_download(
                download.repository,
                download.path,
                revision=download.revision,
                local_dir=scratch,
                force_download=True,
                etag_timeout=ANSWER_SECONDS,
                token=False,
            )
        )


def _reason(error: BaseException) -> str:
    from huggingface_hub.errors import HfHubHTTPError, LocalEntryNotFoundError

    cause = (
        error.__cause__
        if isinstance(error, ValueError | LocalEntryNotFoundError) and error.__cause__
        else error
    )
    if isinstance(cause, HfHubHTTPError):
        return f"the hub answered {cause.response.status_code} {cause.response.reason_phrase}".strip()
    detail = str(cause).partition("\n")[0] or type(cause).__name__
    return f"the download failed ({detail})" if cause is error else f"the hub is out of reach ({detail})"
