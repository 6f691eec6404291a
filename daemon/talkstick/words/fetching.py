"""Where the recognisers come from. Only `talkstick models fetch` calls out."""

import shutil
import tempfile
from pathlib import Path

from talkstick.errors import ModelError
from talkstick.models.fetch import Download, from_hub
from talkstick.words import moonshine, recognisers


def _moonshine(file: str, path: str, sha256: str) -> Download:
    return Download(
        f"{recognisers.MOONSHINE}/{file}",
        title="Moonshine base",
        licence="MIT",
        repository="onnx-community/moonshine-base-ONNX",
        path=path,
        revision="b1e9b6aae3c3c7298f10c3798393fdf38e8fbbad",
        sha256=sha256,
    )


MOONSHINE = (
    _moonshine(
        moonshine.ENCODER,
        "onnx/encoder_model.onnx",
        "153e128e7abd64a74ee47f2c3f585c3171c4d46cbb368b032827934c4e01e779",
    ),
    _moonshine(
        moonshine.DECODER,
        "onnx/decoder_model_merged_quantized.onnx",
        "cc9f3cd6698a369c6008b41aa60aa3fb3322e7f03c9bdf19d8e6b7200afca4f3",
    ),
    _moonshine(
        moonshine.VOCABULARY,
        "tokenizer.json",
        "7b913404bdd039af4756783218af4440bc07fb7d6d8258d677e34f95b3ec416f",
    ),
)


def problem_with(models: Path, name: str) -> str | None:
    """Why the recogniser `name` does not load."""
    try:
        recognisers.load(models, name)
    except ModelError as error:
        return str(error)
    return None


def fetch_whisper(hub_name: str, folder: Path) -> None:
    """Put a model for faster-whisper into `folder`, whole, or raise ModelError and change nothing."""
    from faster_whisper import download_model

    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".fetch-", dir=folder.parent) as scratch:
            draft = Path(scratch, "model").absolute()
            with from_hub():
                download_model(hub_name, str(draft), use_auth_token=False)
            if problem_with(folder.parent, f"{recognisers.WHISPER}{draft}"):
                raise ModelError("what arrived is not a model for faster-whisper")
            if folder.exists():
                shutil.rmtree(folder)
            draft.rename(folder)
    except OSError as error:
        raise ModelError(f"{folder}: {error.strerror}") from error
