"""How the talk is shared, in words that follow from the figures on the rows."""

from collections.abc import Sequence

LEAST_TALK_SECONDS = 10.0  # Before that, shares say nothing.
HARDLY_SECONDS = 5.0  # A cough or a wrong label gets a row, and must not change the verdict on the others.
EVEN_RATIO = 1.35  # The longest talk time over the shortest: for two people, 57 to 43.
FAIRLY_EVEN_RATIO = 2.0
ONE_VOICE_SHARE = 0.6
FEW_VOICES_SHARE = 0.75  # Held by the third who talk most.


def spread(seconds: Sequence[float]) -> str | None:
    """A sentence on these talk times, or None while there is nothing to say."""
    total = sum(seconds)
    talkers = sorted((part for part in seconds if part >= HARDLY_SECONDS), reverse=True)
    if len(seconds) < 2 or total < LEAST_TALK_SECONDS or not talkers:
        return None
    ratio = talkers[0] / talkers[-1]
    if len(talkers) > 1 and ratio <= FAIRLY_EVEN_RATIO:
        among = f" among {len(talkers)} of {len(seconds)}" if len(talkers) < len(seconds) else ""
        return f"The talk is shared {'evenly' if ratio <= EVEN_RATIO else 'fairly evenly'}{among}"
    if talkers[0] >= ONE_VOICE_SHARE * total:
        return "One voice has most of the talk"
    if len(talkers) == 1:
        return None
    if sum(talkers[: len(talkers) // 3]) >= FEW_VOICES_SHARE * total:
        return "A few voices have most of the talk"
    return "Some talk much more than others"
