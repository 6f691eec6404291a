from bench.words.errors import Errors, Said, cpwer


def said(*lines):
    return [Said(start, start + 1, speaker, text) for start, (speaker, text) in enumerate(lines)]


REFERENCE = said(("ann", "good morning"), ("bob", "it's late"), ("ann", "let us start"))


def test_ids_case_punctuation_and_fillers_cost_nothing():
    heard = said(("2", "Good, um, morning!"), ("1", "It\u2019s late."), ("2", "Let us start"))
    assert cpwer(REFERENCE, heard) == Errors(0, 7)


def test_words_under_the_wrong_speaker_or_a_ghost_count_twice():
    for speaker in ("2", "3"):
        heard = said(("1", "good morning"), ("2", "it's late"), ("1", "let us"), (speaker, "start"))
        assert cpwer(REFERENCE, heard) == Errors(2, 7)
    assert cpwer(REFERENCE, []) == Errors(7, 7)
