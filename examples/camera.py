"""Turns a camera to whoever has the floor, by OSC. It needs `pip install python-osc`.

    talkstick run --geometry respeaker-usb
    python examples/camera.py 192.168.1.20 9000 --ahead 90

The camera stands at the microphones, and gets `/camera/pan` with degrees from -180 to 180, positive to
its right. Change the address to the one in your camera's manual.
"""

import argparse

from pythonosc.udp_client import SimpleUDPClient

from talkstick_protocol import DEFAULT_ENDPOINT, SpeakerFloor, State, Subscriber

parser = argparse.ArgumentParser(description="Turns a camera to whoever has the floor.")
parser.add_argument("host")
parser.add_argument("port", type=int)
parser.add_argument("--ahead", type=float, default=0, help="the azimuth at which it looks with a pan of 0")
parser.add_argument("--connect", default=DEFAULT_ENDPOINT)
options = parser.parse_args()

camera, aimed = SimpleUDPClient(options.host, options.port), None
with Subscriber(options.connect, topics=["speaker.floor"]) as room:
    for event in room:
        if isinstance(event, SpeakerFloor):
            azimuth = event.azimuth
        elif isinstance(event, State):  # It comes every second, and follows someone who walks while talking.
            azimuth = next((entry.azimuth for entry in event.roster if entry.speaker == event.floor), None)
        else:
            continue
        if azimuth is not None and azimuth != aimed:
            aimed = azimuth
            camera.send_message("/camera/pan", (options.ahead - azimuth + 180.0) % 360 - 180)
