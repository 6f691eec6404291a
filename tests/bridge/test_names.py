"""Rooms' names in topics, and the broker's address."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from talkstick.bridge.broker import Address
from talkstick.bridge.topics import slug
from talkstick.errors import SettingsError


@settings(derandomize=True, max_examples=100, deadline=None, database=None)
@given(st.lists(st.text(min_size=1), unique_by=lambda name: name.replace(" ", "_"), max_size=8))
def test_any_names_give_safe_and_different_topics(names):
    slugs = {slug(name) for name in names}
    assert len(slugs) == len(names)
    assert all(re.fullmatch(r"[A-Za-z0-9_-]+", each) for each in slugs)


@pytest.mark.parametrize(
    ("url", "address"),
    [
        ("mqtt://broker.example", Address("broker.example", 1883, False, None, None)),
        (" MQTTS://a%40b:c%2Fd@[::1]/\r", Address("::1", 8883, True, "a@b", "c/d")),
    ],
)
def test_a_brokers_url_is_read(url, address):
    assert Address.parse(url) == address


@pytest.mark.parametrize(
    "url",
    [
        "",
        "broker:1883",
        "http://u:secret@a",
        "mqtt://",
        "mqtt://a:99999",
        "mqtt://u:secret/x@a",
        "mqtt://a..b",
    ],
)
def test_a_wrong_url_is_refused_without_its_password(url):
    with pytest.raises(SettingsError, match="--mqtt") as refusal:
        Address.parse(url)
    assert "secret" not in str(refusal.value)
