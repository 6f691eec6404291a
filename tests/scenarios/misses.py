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
MUFFLED = "A voice that is heavily muffled for a while keeps a second id."

MISSES = {
    "test_ten_seconds_in_all_earn_a_label[built-in-0]": Miss(ALIKE, 100),
    "test_someone_who_spoke_briefly_has_the_same_label_an_hour_later[built-in-0]": Miss(ALIKE, 100),
    "test_someone_who_spoke_briefly_has_the_same_label_an_hour_later[built-in-2]": Miss(ALIKE, 100),
    "test_the_final_timeline_is_right[built-in-six]": Miss(ALIKE, 100),
    "test_a_person_who_sounded_like_two_ends_as_one_by_one_merge[built-in]": Miss(MUFFLED, 100),
    "test_a_person_who_sounded_like_two_ends_as_one_by_one_merge[networks]": Miss(MUFFLED, 100),
    "test_the_final_timeline_is_right[networks-lead-in]": Miss(
        "A moment of music is revised to a later speaker.", 100
    ),
    "test_the_final_timeline_is_right[networks-suppressed]": Miss(
        "One of three people gets a second id.", 100
    ),
    "test_the_final_timeline_is_right[networks-short-answers]": Miss(
        "Seven of ten are theirs, not nine.", 100
    ),
    "test_the_final_timeline_is_right[networks-one-off-guests]": Miss(
        "Fifteen of 18 have their own id, not 16.", 100
    ),
}
