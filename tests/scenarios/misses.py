"""The scenarios that the engine gets wrong today. docs/benchmarks.md reports them.

Each is expected to fail, and fails the run once it passes, so that it is then taken off this list.
"""

ALIKE = "The built-in models do not tell similar voices apart from a few seconds."
MUFFLED = "A voice that is heavily muffled for a while keeps a second id."

MISSES = {
    "test_ten_seconds_in_all_earn_a_label[built-in-0]": ALIKE,
    "test_someone_who_spoke_briefly_has_the_same_label_an_hour_later[built-in-0]": ALIKE,
    "test_someone_who_spoke_briefly_has_the_same_label_an_hour_later[built-in-2]": ALIKE,
    "test_the_final_timeline_is_right[built-in-six]": ALIKE,
    "test_a_person_who_sounded_like_two_ends_as_one_by_one_merge[built-in]": MUFFLED,
    "test_a_person_who_sounded_like_two_ends_as_one_by_one_merge[networks]": MUFFLED,
    "test_the_final_timeline_is_right[networks-lead-in]": "A moment of music is revised to a later speaker.",
    "test_the_final_timeline_is_right[networks-suppressed]": "One of three people gets a second id.",
    "test_the_final_timeline_is_right[networks-short-answers]": "Seven of ten are theirs, not nine.",
    "test_the_final_timeline_is_right[networks-one-off-guests]": "Fifteen of 18 have their own id, not 16.",
}
