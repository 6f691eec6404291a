"""What the clustering takes for likely before it compares voices, with each choice of networks."""

from typing import NamedTuple

from talkstick.engine.kernels.linkage import Prior

# The first pass joins only what surely is one person.
_FIRST_PASS = Prior(offset=-1.5, link_weight=2.0, merge_hysteresis=1.5)
# In the second a cluster has to earn its place: the less sustained speech it has, the more it must differ.
_SECOND_PASS = Prior(
    offset=0.5,
    link_weight=_FIRST_PASS.link_weight,
    new_speaker_penalty=4.0,
    halving_ticks=15.0,
    non_speech_penalty=25.0,
    merge_hysteresis=3.0,
)
# Without the voice network people sound more alike, and laughter less like a voice of its own.
_FIRST_PASS_BUILT_IN = _FIRST_PASS._replace(offset=-2.5)
_SECOND_PASS_BUILT_IN = _SECOND_PASS._replace(offset=0.25, non_speech_penalty=12.0, merge_hysteresis=3.5)
# The segmentation network takes similar voices for one, and the built-in score is too weak to overrule it.
_FIRST_PASS_SEGMENTATION = _FIRST_PASS_BUILT_IN._replace(link_weight=1.0)
_SECOND_PASS_SEGMENTATION = _SECOND_PASS._replace(
    offset=0.0,
    link_weight=_FIRST_PASS_SEGMENTATION.link_weight,
    new_speaker_penalty=5.0,
    non_speech_penalty=_SECOND_PASS_BUILT_IN.non_speech_penalty,
)
_OPEN_TICKS, _OPEN_TICKS_BUILT_IN = 15, 25


class Priors(NamedTuple):
    """Of both passes. The latest turn may go on, and is given credit for `open_ticks` of sustained speech."""

    first: Prior
    second: Prior
    open_ticks: int


def priors_for(*, has_voice: bool, has_segmentation: bool) -> Priors:
    if has_voice:
        return Priors(_FIRST_PASS, _SECOND_PASS, _OPEN_TICKS)
    if has_segmentation:
        return Priors(_FIRST_PASS_SEGMENTATION, _SECOND_PASS_SEGMENTATION, _OPEN_TICKS)
    return Priors(_FIRST_PASS_BUILT_IN, _SECOND_PASS_BUILT_IN, _OPEN_TICKS_BUILT_IN)
