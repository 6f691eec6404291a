import pytest

from talkstick.audio.devices import Input, choose
from talkstick.audio.sound_server import ServerSource
from talkstick.errors import DeviceError

CARD = Input("Jabra SPEAK 510: USB Audio", "Jabra SPEAK 510: USB Audio (hw:2,0)", 16_000, 1)
BUILT_IN = Input("HDA Intel: Analog", "HDA Intel: Analog (hw:0,0)", 48_000, 2, is_default=True)
SHARED = Input.of(ServerSource("1", "alsa_input.usb-Jabra", "Jabra SPEAK 510 Mono", 16_000, ("mono",)))
MONITOR = Input.of(
    ServerSource("2", "alsa_output.usb-Jabra.monitor", "Monitor of Jabra SPEAK 510", 48_000, ("mono",))
)


@pytest.mark.parametrize(
    ("inputs", "name", "chosen"),
    [
        ([CARD, BUILT_IN], None, BUILT_IN),
        ([CARD, BUILT_IN], "jabra", CARD),
        ([CARD, BUILT_IN], "Jabra SPEAK 510: USB Audio (hw:1,0)", CARD),
        ([CARD, MONITOR, SHARED], "Jabra", SHARED),
        ([CARD, MONITOR, SHARED], "Monitor of Jabra SPEAK 510", MONITOR),
    ],
)
def test_an_input_is_chosen_by_name_and_not_by_number(inputs, name, chosen):
    assert choose(inputs, name) is chosen


@pytest.mark.parametrize(
    ("inputs", "name", "cause"),
    [
        ([CARD], None, "no microphone"),
        ([BUILT_IN, MONITOR], "Jabra", "'Jabra' is not there"),
        ([CARD, BUILT_IN], "a", "fits several"),
    ],
)
def test_no_other_input_stands_in(inputs, name, cause):
    with pytest.raises(DeviceError, match=cause):
        choose(inputs, name)


@pytest.mark.parametrize(
    ("sink", "driver", "is_loudspeaker"),
    [
        (None, "PipeWire", False),
        ("alsa_output.hdmi", "module-alsa-card.c", True),
        ("echo-cancel-sink", "module-echo-cancel.c", True),
        ("easyeffects_sink", "PipeWire", True),
        ("auto_null", "module-null-sink.c", True),
        ("virtual_mic", "module-null-sink.c", False),
    ],
)
def test_whatever_plays_sound_is_a_loudspeaker(sink, driver, is_loudspeaker):
    assert ServerSource("1", "name", "", 48_000, ("mono",), sink, driver).is_loudspeaker == is_loudspeaker
