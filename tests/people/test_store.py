import os
import random
import signal
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from talkstick.engine.interface import SAMPLE_RATE, Voiceprint
from talkstick.errors import FileError, SettingsError
from talkstick.people.schema import PEOPLE
from talkstick.people.store import MODEL_SETS_KEPT, PeopleStore, clean_name
from talkstick.storage.database import writing
from tests.support.disk import small_disk


def sample(seed, seconds=1.0):
    return np.random.default_rng(seed).uniform(-1, 1, int(seconds * SAMPLE_RATE)).astype(np.float32)


def first_values(samples):
    return Voiceprint(samples[:12].reshape(3, 4) * 2, samples[12:20] * 2)


def never(samples):
    raise AssertionError("a stored voiceprint was made again")


def add(store, name, seed=0, seconds=1.0, **options):
    samples = sample(seed, seconds)
    return store.add(name, samples, "a", first_values(samples), **options)


def names(store):
    return [person.name for person in store.people()]


@pytest.fixture
def store(tmp_path):
    return PeopleStore(tmp_path / "dätä ?#%" / "people.sqlite3")


def test_nothing_is_written_until_someone_enrols(store, tmp_path):
    assert store.people() == []
    assert store.voiceprints("a", never) == {}
    store.check_free("Maria")
    with pytest.raises(SettingsError, match="Nobody is enrolled"):
        store.forget("Maria")
    with pytest.raises(SettingsError, match="Nobody is enrolled"):
        store.rename("Maria", "Mia")
    with pytest.raises(SettingsError, match="empty"):
        add(store, "  ")
    assert list(tmp_path.iterdir()) == []


def test_only_the_owner_can_read_it(store):
    before = os.umask(0)
    try:
        add(store, "Maria")
    finally:
        os.umask(before)
    assert store.path.stat().st_mode & 0o777 == 0o600
    assert store.path.parent.stat().st_mode & 0o777 == 0o700
    store.path.chmod(0o644)
    store.people()
    assert store.path.stat().st_mode & 0o777 == 0o600


def test_a_person_comes_back_as_stored(store):
    person = add(store, " Maria\u0301  Lopez ", seconds=2.5)
    assert store.people() == [person]
    assert (person.name, person.seconds) == ("Mariá Lopez", 2.5)
    stored = store.voiceprints("a", never)[person.name]
    np.testing.assert_array_equal(stored.wide, first_values(sample(0)).wide)
    np.testing.assert_array_equal(stored.narrow, first_values(sample(0)).narrow)


def test_a_taken_name_is_replaced_only_on_request(store):
    add(store, "Maria", seed=1)
    add(store, "Ben", seed=2)
    for attempt in (lambda: add(store, "MARIA"), lambda: store.rename("Ben", "maria")):
        with pytest.raises(SettingsError, match="'Maria' is already enrolled"):
            attempt()
    add(store, "maria", seed=3, seconds=2, replace=True)
    store.rename("ben", "BEN")
    assert [(person.name, person.seconds) for person in store.people()] == [("BEN", 1), ("maria", 2)]
    assert sample(1)[100:104].tobytes() not in store.path.read_bytes()


def test_voiceprints_are_rebuilt_once_for_new_models(store):
    add(store, "Maria", seed=1)
    heard = []

    def make(samples):
        heard.append(samples)
        return Voiceprint(samples[-3:], samples[-2:])

    for _ in range(2):
        np.testing.assert_array_equal(store.voiceprints("b", make)["Maria"].wide, sample(1)[-3:])
    np.testing.assert_array_equal(heard, [sample(1)])
    assert store.voiceprints("a", never)["Maria"].wide.shape == (3, 4)
    for key in range(MODEL_SETS_KEPT):
        store.voiceprints(str(key), make)
    assert store.voiceprints("a", make)["Maria"].wide.shape == (3,)


def test_a_sample_that_new_models_refuse_costs_only_that_name(store):
    add(store, "Maria", seconds=1)
    add(store, "Ben", seconds=2)

    def make(samples):
        if len(samples) == SAMPLE_RATE:
            raise FileError("too short")
        return first_values(samples)

    assert list(store.voiceprints("b", make)) == ["Ben"]
    assert names(store) == ["Ben", "Maria"]


def test_someone_forgotten_during_a_rebuild_stays_forgotten(store):
    add(store, "Maria")

    def make(samples):
        store.forget("Maria")
        add(store, "Ben", seed=5)
        return Voiceprint(samples[200:210], samples[200:210])

    assert store.voiceprints("b", make) == {}
    assert sample(0)[200:210].tobytes() not in store.path.read_bytes()


def test_forget_leaves_nothing(store):
    for seed in range(60):
        add(store, f"Person-{seed:02}-" + "x" * 60, seed, seconds=0.1 + seed % 3)
    store.rename("Person-07-" + "x" * 60, "Renamed-07")
    assert b"Renamed-07" in store.path.read_bytes()
    store.forget("Renamed-07")
    for seed in range(0, 60, 2):
        store.forget(f"Person-{seed:02}-" + "x" * 60)

    assert list(store.path.parent.iterdir()) == [store.path]
    left = store.path.read_bytes()
    assert b"renamed" not in left.lower()
    for seed in range(60):
        kept = seed % 2 == 1 and seed != 7
        assert (f"person-{seed:02}".encode() in left.lower()) == kept
        assert any(sample(seed)[at : at + 4].tobytes() in left for at in (0, 500, 1500)) == kept
        assert (first_values(sample(seed)).narrow.tobytes() in left) == kept


def test_the_stamp_changes_with_the_people_only(store):
    stamps = [store.stamp()]
    add(store, "Maria")
    stamps.append(store.stamp())
    store.people()
    store.voiceprints("a", never)
    assert store.stamp() == stamps[-1]
    store.rename("Maria", "Marta")
    stamps.append(store.stamp())
    store.forget("Marta")
    assert len({*stamps, store.stamp()}) == 4


KILLED_IN_MID_WRITE = """
import os, signal, sys
from pathlib import Path
from talkstick.storage.database import writing
from talkstick.people.schema import PEOPLE
with writing(PEOPLE, Path(sys.argv[1])) as database:
    database.execute("DELETE FROM people")
    database.execute("INSERT INTO people VALUES (NULL, 'Half', 'half', '', randomblob(8000000))")
    os.kill(os.getpid(), signal.SIGKILL)
"""


def test_it_is_whole_after_a_kill_in_mid_write(store):
    add(store, "Maria")
    before = store.path.read_bytes()
    assert (
        subprocess.run([sys.executable, "-c", KILLED_IN_MID_WRITE, store.path]).returncode == -signal.SIGKILL
    )
    assert store.path.read_bytes() != before
    assert {path.stat().st_mode & 0o777 for path in store.path.parent.iterdir()} == {0o600}

    assert names(store) == ["Maria"]
    assert store.path.read_bytes() == before
    assert list(store.path.parent.iterdir()) == [store.path]


def test_an_empty_file_left_by_a_kill_is_an_empty_store(store):
    store.path.parent.mkdir()
    store.path.touch()
    assert store.people() == []
    add(store, "Maria")
    assert names(store) == ["Maria"]


def test_first_enrolments_at_the_same_moment_all_land(store):
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda name: add(store, name), "ABCDEF"))
    assert names(store) == list("ABCDEF")


@pytest.mark.parametrize(
    ("statement", "reason"),
    [("PRAGMA user_version = 2", "schema version 2"), ("PRAGMA application_id = 1", "another program")],
)
def test_a_foreign_database_is_refused_and_left_alone(store, statement, reason):
    add(store, "Maria")
    with closing(sqlite3.connect(store.path)) as database:
        database.execute(statement)
    before = store.path.read_bytes()
    for attempt in (store.people, lambda: add(store, "Ben"), lambda: store.forget("Maria")):
        with pytest.raises(FileError, match=reason):
            attempt()
    assert store.path.read_bytes() == before


def test_a_damaged_file_is_named(store):
    store.path.parent.mkdir()
    store.path.write_bytes(b"not a database" * 100)
    with pytest.raises(FileError, match=r"people\.sqlite3 is damaged"):
        store.people()


@pytest.mark.parametrize("name", ["", "x" * 101, "a\x1b[2Jb", "caf\udce9"])
def test_bad_names_are_refused(name):
    with pytest.raises(SettingsError):
        clean_name(name)


@settings(derandomize=True, max_examples=25, deadline=None, database=None)
@given(st.text(st.characters(categories=["L", "N", "P", "S"]), min_size=1, max_size=20))
def test_any_name_is_found_again(tmp_path_factory, name):
    store = PeopleStore(tmp_path_factory.mktemp("names") / "people.sqlite3")
    stored = add(store, name).name
    assert list(store.voiceprints("a", never)) == [stored]
    store.forget(name)
    assert store.people() == []


def execute(store, statement, *values):
    with closing(sqlite3.connect(store.path, isolation_level=None)) as database:
        return database.execute(statement, values).fetchall()


def test_a_voiceprint_with_any_bit_flipped_is_rebuilt_from_the_sample(store):
    add(store, "Maria")
    [(whole,)] = execute(store, "SELECT arrays FROM voiceprints")
    flipped = (
        bytes(byte ^ 64 * (at == place) for at, byte in enumerate(whole))
        for place in range(0, len(whole), 13)
    )
    # The last is as version 0.1.0 stored it, without a checksum.
    for damaged in (*flipped, b"", "text", whole[:-32]):
        execute(store, "UPDATE voiceprints SET arrays = ?", damaged)
        rebuilt = store.voiceprints("a", first_values)["Maria"]
        np.testing.assert_array_equal(rebuilt.wide, first_values(sample(0)).wide)
        assert execute(store, "SELECT arrays FROM voiceprints") == [(whole,)]


def test_a_damaged_sample_gives_a_finite_voiceprint(store):
    add(store, "Maria")
    damaged = sample(0)
    damaged[:3] = np.nan, np.inf, 3e38
    execute(store, "UPDATE people SET sample = ?", damaged.tobytes()[:-1])
    assert np.isfinite(store.voiceprints("b", first_values)["Maria"].wide).all()


@pytest.mark.parametrize("date", ["2026-1x-01T10:00:00+00:00", "", b"\xff", "0001-01-01T00:00:00+09:00"])
def test_a_damaged_date_is_only_missing(store, date):
    add(store, "Maria")
    execute(store, "UPDATE people SET enrolled = ?", date)
    assert [(person.name, person.enrolled) for person in store.people()] == [("Maria", None)]


@pytest.mark.parametrize("typed", ["Maria", "M\ufffdr\ufffda"])
def test_a_damaged_name_spoils_no_other_and_can_be_forgotten(store, typed):
    add(store, "Maria")
    add(store, "Ben")
    store.path.write_bytes(store.path.read_bytes().replace(b"Maria", b"M\xe1r\ta"))
    assert names(store) == list(store.voiceprints("a", never)) == ["Ben", "M\ufffdr\ufffda"]
    store.forget(typed)
    assert names(store) == ["Ben"]


@pytest.mark.parametrize("room", [0, 100_000])
def test_on_a_full_disk_people_are_renamed_and_forgotten(store, room):
    with small_disk(store.path.parent) as fill:
        for seed, name in enumerate(("Maria", "Ben", "Ola")):
            add(store, name, seed, seconds=15 if name != "Ben" else 1)
        ballast = fill()
        os.truncate(ballast, ballast.stat().st_size - room)
        with pytest.raises(FileError, match="full"):
            add(store, "Priya", seconds=15)
        store.forget("Maria")
        store.rename("Ben", "Benedict")
        assert names(store) == list(store.voiceprints("b", first_values)) == ["Benedict", "Ola"]
        assert b"maria" not in store.path.read_bytes().lower()
        assert sample(0, 15)[9000:9004].tobytes() not in store.path.read_bytes()
        assert execute(store, "PRAGMA integrity_check") == [("ok",)]


def test_the_copies_that_sqlite_leaves_of_moved_rows_are_erased(store):
    draw = random.Random(0)
    everyone = [f"{draw.getrandbits(64):016x}" * draw.randint(1, 4) for _ in range(400)]
    add(store, "Maria")
    with writing(PEOPLE, store.path) as database:
        for name in everyone:
            database.execute(
                "INSERT INTO people VALUES (NULL, ?, ?, '', ?)", (name, name, bytes(draw.randrange(900)))
            )
        for name in draw.sample(everyone, 300):
            database.execute("DELETE FROM people WHERE name = ?", (name,))
    kept = set(names(store))

    def traces():
        content = store.path.read_bytes()
        return [name for name in everyone if name not in kept and name[:16].encode() in content]

    assert traces(), "without the scrub, some are left"
    store.forget("Maria")
    assert traces() == []
    assert set(names(store)) == kept - {"Maria"}
    assert execute(store, "PRAGMA integrity_check") == [("ok",)]
