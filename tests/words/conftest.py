import pytest
from huggingface_hub import hf_hub_download
from huggingface_hub.errors import HfHubHTTPError, LocalEntryNotFoundError

from talkstick.words import fetching, recognisers


@pytest.fixture(scope="session")
def with_moonshine(tmp_path_factory):
    """A models folder with the pinned recogniser, through the hub's cache, and no other network."""
    folder = tmp_path_factory.mktemp("with-moonshine")
    (folder / "moonshine").mkdir()
    for each in fetching.MOONSHINE:
        try:
            (folder / each.file).symlink_to(
                hf_hub_download(each.repository, each.path, revision=each.revision)
            )
        except LocalEntryNotFoundError as error:
            if isinstance(error.__cause__, HfHubHTTPError):
                raise
            pytest.skip("the hub is out of reach")
        assert each.matches(folder / each.file)
    return folder


@pytest.fixture(scope="session")
def moonshine(with_moonshine):
    return recognisers.load(with_moonshine)
