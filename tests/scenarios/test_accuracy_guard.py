"""A small part of the corpus, so that CI notices when accuracy falls."""

import pytest

from bench.corpus import Recording
from bench.measures.accuracy import Errors, der
from bench.measures.starts import from_each_start
from bench.systems import Configuration, System
from talkstick.engine.interface import Method
from tests.scenarios.outcome import FINAL, LIVE, excerpt

# Recordings, and the seconds from their start that are heard.
EXCERPTS = {
    "rooms": {"four-men.opus": 300},
    "calls": {"call-mixed.opus": 75},
    "real": {"ami-ES2004a_948s.flac": 60, "vox-nctdh.flac": 60},
}
# Strict DER at 1 s, in percent: a few points over what these excerpts give. They are opening minutes, and so
# harder than whole recordings. Lower a ceiling when the engine gains.
CEILINGS = {
    Configuration.BUILT_IN: {"rooms": 31, "calls": 10, "real": 33},
    Configuration.NETWORKS: {"rooms": 16, "calls": 5, "real": 23},
}


def error(system, corpus, names, delay=LIVE):
    outcomes = [
        excerpt(system, corpus / name / file, seconds)
        for name in names
        for file, seconds in EXCERPTS[name].items()
    ]
    return 100 * sum((der(each.events, each.reference, delay) for each in outcomes), Errors()).rate


@pytest.fixture(scope="session")
def baselines(tmp_path_factory):
    folder = tmp_path_factory.mktemp("no-models")
    return [System(method, Configuration.BUILT_IN, folder) for method in (Method.KWON, Method.TNO)]


@pytest.mark.parametrize("name", EXCERPTS)
def test_the_error_stays_under_its_ceiling(system, corpus, name):
    assert error(system, corpus, [name]) <= CEILINGS[system.configuration][name]


@pytest.mark.parametrize("name", EXCERPTS)
def test_the_default_method_beats_both_published_ones(system, baselines, corpus, name):
    """On the final timeline, which is all that an offline method has."""
    published = {each.name: error(each, corpus, [name], FINAL) for each in baselines}
    assert error(system, corpus, [name], FINAL) < min(published.values()), published


def test_the_segmentation_network_alone_stays_under_its_ceiling(corpus, segmentation_model, tmp_path):
    """It is what a failed download leaves. Among these similar voices the built-in models have 29 %."""
    (tmp_path / "segmentation.onnx").symlink_to(segmentation_model)
    alone = System(Method.DEFAULT, Configuration.SEGMENTATION, tmp_path)
    starts = from_each_start(*Recording.beside(corpus / "words/words-men.opus").read(120))
    errors = sum((der(alone.hear([sound]).events, reference) for sound, reference in starts), Errors())
    assert 100 * errors.rate <= 29


def test_the_final_timeline_is_better_than_the_live_one(system, corpus):
    assert error(system, corpus, EXCERPTS, FINAL) < error(system, corpus, EXCERPTS, LIVE)
