import pytest

from bench.corpus import Recording, find_sets, select
from talkstick.errors import FileError
from talkstick.formats.rttm import Turn, read_rttm, read_uem

RTTM = "SPEAKER m 1 0.50 2.00 <NA> <NA> Zoë <NA> <NA>\nSPEAKER m 1 3.00 1.25 <NA> <NA> bob <NA> <NA>\n"
TURNS = [Turn(0.5, 2.5, "Zoë"), Turn(3, 4.25, "bob")]


def put(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(
            {"rttm": RTTM, "uem": "m 1 0 2.5\n"}.get(name[-4:].lower().lstrip("."), ""), "utf-8"
        )


@pytest.mark.parametrize(
    "text",
    [
        RTTM,
        "\ufeff" + RTTM.replace("\n", "\r\n"),
        RTTM.replace(" ", "\t").rstrip(),
        RTTM.replace(" <NA>\n", "\n"),
        RTTM.replace("<NA> <NA>\n", "0.9 <NA>\n"),
        ";; a comment\n\nSPKR-INFO m 1 <NA> <NA> <NA> unknown bob <NA>\n" + RTTM,
        "".join(reversed(RTTM.splitlines(keepends=True))) + RTTM,
    ],
)
def test_rttm_reads_the_same_however_it_was_saved(tmp_path, text):
    (tmp_path / "m.rttm").write_bytes(text.encode())
    assert read_rttm(tmp_path / "m.rttm") == TURNS


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (RTTM.replace("3.00", "3,00").encode(), "line 2: '3,00' is not a time"),
        (RTTM.replace("1.25", "-1").encode(), "line 2: '-1' is not a time"),
        (RTTM.replace("1.25", "nan").encode(), "line 2: 'nan' is not a time"),
        (RTTM.replace("bob <NA>", "Bob Lee").encode(), "line 2: .* a name cannot hold a space"),
        (RTTM.replace("m 1 3", "n 1 3").encode(), "describes 2 recordings"),
        (RTTM[:-25].encode(), "line 2: expected 'SPEAKER"),
        (b"", "is empty"),
        (RTTM.encode("utf-16"), "save it as UTF-8"),
    ],
)
def test_a_doubtful_rttm_is_refused_with_the_cause(tmp_path, content, cause):
    (tmp_path / "m.rttm").write_bytes(content)
    with pytest.raises(FileError, match=cause):
        read_rttm(tmp_path / "m.rttm")


@pytest.mark.parametrize(
    ("text", "cause"), [(";; none", "scores nothing"), ("m 1 5 2", "not after"), ("m 1", "expected")]
)
def test_a_doubtful_uem_is_refused_with_the_cause(tmp_path, text, cause):
    (tmp_path / "m.uem").write_text(text)
    with pytest.raises(FileError, match=cause):
        read_uem(tmp_path / "m.uem")


def test_a_folder_is_one_set_or_holds_several(tmp_path):
    put(tmp_path, "a/x.rttm", "a/x.WAV", "a/y.rttm", "a/y.flac", "b/x.RTTM", "b/x.mp3", "voices/v.opus")
    sets = find_sets(tmp_path)
    assert {name: len(files) for name, files in sets.items()} == {"a": 2, "b": 1}
    assert find_sets(tmp_path / "b") == {"b": sets["b"]} == select(sets, ["b"])
    assert select(sets, ["a/y*"]) == {"a": sets["a"][1:]}
    with pytest.raises(FileError, match="no recording fits 'c'; the sets are a, b"):
        select(sets, ["a", "c"])


def test_ami_files_are_found_under_their_own_names(tmp_path):
    put(tmp_path, "ES2004a.rttm", "ES2004a.UEM", "ES2004a.Mix-Headset.wav")
    expected = Recording(tmp_path / "ES2004a.Mix-Headset.wav", TURNS, [(0, 2.5)])
    assert find_sets(tmp_path) == {tmp_path.name: [expected]}
    put(tmp_path, "ES2004a.Array1-01.wav")
    with pytest.raises(FileError, match=r"needs one audio file .* not 2"):
        find_sets(tmp_path)


def test_a_reference_that_outlasts_its_sound_needs_a_uem(tmp_path):
    Recording(tmp_path / "m.wav", TURNS, [(0, 2.5)]).check_length(2.5)
    with pytest.raises(FileError, match=r"ends at 2\.5 s, but its reference has a turn at 3\.0 s"):
        Recording(tmp_path / "m.wav", TURNS, None).check_length(2.5)
