"""`models train`: which recordings it takes, and what it leaves behind."""

import numpy as np
import pytest

from talkstick.cli import training as command
from talkstick.errors import FileError
from talkstick.training import train as training
from talkstick.training.recordings import find_sounds, find_voices
from tests.support.microphone import write_wav

INDEX = "file\tsex\tseconds\nZoë 1.wav\tF\t3\nb.wav\tM\t4\nc.wav\t\t5\n"


@pytest.fixture
def folder(tmp_path):
    for name in ("b.wav", "c.wav", "Zoë 1.wav", "d.FLAC", "._b.wav", "notes.txt"):
        (tmp_path / name).touch()
    return tmp_path


def named(voices):
    return [(sex, path.name) for sex, path in voices]


def test_without_an_index_each_audio_file_is_a_person(folder):
    assert named(find_voices(folder)) == [(None, name) for name in ("Zoë 1.wav", "b.wav", "c.wav", "d.FLAC")]


@pytest.mark.parametrize(
    "text",
    [
        INDEX,
        "\ufeff" + INDEX.replace("\n", "\r\n") + "\t\t\r\n",
        '\nSex\tFile \nfemale\t"Zoë 1.wav"\nm\t b.wav\n\n\tc.wav',
    ],
)
def test_an_index_gives_order_and_sex_however_it_is_saved(folder, text):
    (folder / "index.tsv").write_bytes(text.encode())
    assert named(find_voices(folder)) == [("F", "Zoë 1.wav"), ("M", "b.wav"), (None, "c.wav")]


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (b"", "column 'file'"),
        (INDEX.replace("\t", ";").encode(), "tabs"),
        (INDEX.encode("utf-16"), "UTF-8"),
        (INDEX.replace("b.wav", "x.wav").encode(), "line 3: there is no file 'x.wav'"),
        (INDEX.replace("c.wav", "b.wav").encode(), "line 4: 'b.wav' is listed twice"),
        (INDEX.replace("\tM", "\t1").encode(), "line 3: the sex"),
    ],
)
def test_a_wrong_index_is_refused_with_the_cause(folder, content, reason):
    (folder / "index.tsv").write_bytes(content)
    with pytest.raises(FileError, match=reason):
        find_voices(folder)


def test_a_folder_without_audio_is_refused(tmp_path):
    with pytest.raises(FileError, match="holds no file"):
        find_voices(tmp_path)
    with pytest.raises(FileError, match="No such file"):
        find_voices(tmp_path / "nowhere")


def test_the_order_in_which_sounds_are_given_does_not_matter(folder):
    assert find_sounds([folder / "c.wav", folder]) == find_sounds([folder])


def test_every_nth_voice_is_left_out_and_the_chosen_sounds_go_in(tmp_path, home, monkeypatch):
    class Called(Exception):
        pass

    def train(voices, nonspeech, *, seed, effort, progress):
        raise Called([len(samples) for _, samples in voices], [len(each) for each in nonspeech], seed, effort)

    (tmp_path / "voices").mkdir()
    for number in range(7):
        write_wav(tmp_path / "voices" / f"{number}.wav", np.ones(1000 + number) / 9)
    fan = write_wav(tmp_path / "fan.wav", np.ones(500) / 9)
    monkeypatch.setattr(training, "train", train)
    monkeypatch.setattr(command, "end_tidily_on_sigterm", lambda: None)
    monkeypatch.setattr("talkstick.logs.configure", lambda level: None)
    with pytest.raises(Called) as called:
        command.train(
            tmp_path / "voices",
            [fan],
            leave_out_every=3,
            seed=5,
            effort=0.5,
            models=tmp_path,
            config=home.config,
        )
    assert called.value.args == ([1001, 1002, 1004, 1005], [500], 5, 0.5)


def test_trained_models_are_used_and_not_overwritten_unasked(tmp_path, home, demo):
    for number, samples in enumerate(np.array_split(demo, 8)):
        write_wav(tmp_path / f"{number}.wav", samples)
    arguments = ("models", "train", tmp_path, "--effort", 0.002)
    result = home.run(*arguments)
    assert result.returncode == 0, result.stderr
    assert len(result.stderr.splitlines()) > 2  # its stages
    trained = home.folder / "data" / "talkstick" / "models" / "reference.npz"
    assert list(trained.parent.iterdir()) == [trained]
    assert "present" in next(line for line in home.run("models", "list").stdout.splitlines() if "npz" in line)

    before = trained.read_bytes()
    again = home.run(*arguments, "--seed", 1)
    assert (again.returncode, trained.read_bytes()) == (FileError.exit_code, before)
    assert "--force" in again.stderr
