"""The scenarios that the engine gets wrong today. docs/benchmarks.md reports them.

Each is expected to fail, and fails the run once it passes, so that it is then taken off this list. It also
fails the run if it gets worse.
"""

from typing import NamedTuple


class Miss(NamedTuple):
    """`most` is a little over today's error: the final DER in %, or a field case's summed shortfalls."""

    reason: str
    most: float


ALIKE = "The built-in models do not tell similar voices apart from a few seconds."
FIELD = "test_the_final_timeline_is_right"

MISSES = {
    "test_ten_seconds_in_all_earn_a_label[built-in-0]": Miss(ALIKE, 35),
    "test_someone_who_spoke_briefly_has_the_same_label_an_hour_later[built-in-0]": Miss(ALIKE, 11),
    f"{FIELD}[built-in-ten-seconds]": Miss("The quiet person also gets some of a similar voice's speech.", 7),
    f"{FIELD}[networks-lead-in]": Miss("A moment of music is revised to a later speaker.", 1.5),
    f"{FIELD}[networks-short-answers]": Miss("Fewer than nine of ten are theirs.", 3),
    f"{FIELD}[networks-one-off-guests]": Miss("Fewer than 16 of 18 have their own id.", 2.5),
    f"{FIELD}[networks-children-1]": Miss("The voice network hears two children as one.", 25),
}
