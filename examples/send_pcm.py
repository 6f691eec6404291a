"""Sends a 16-bit WAV file as raw PCM over UDP, at real speed, as a microphone on the network would.

    talkstick run --device udp://127.0.0.1:5004 --raw s16le:16000:1
    python examples/send_pcm.py meeting.wav 127.0.0.1 5004

It prints the --raw that fits the file. To send a real microphone, put its samples in place of `readframes`.
"""

import socket
import sys
import time
import wave

# A datagram holds whole frames and fits one Ethernet packet, so losing one never shifts the channels.
MOST_DATAGRAM_BYTES = 1400


def main(path: str, host: str, port: str) -> None:
    with wave.open(path) as sound, socket.socket(type=socket.SOCK_DGRAM) as sender:
        if sound.getsampwidth() != 2:
            sys.exit(f"{path} is not 16-bit")
        rate, channels = sound.getframerate(), sound.getnchannels()
        print(f"--raw s16le:{rate}:{channels}", flush=True)
        frames = min(rate // 100, MOST_DATAGRAM_BYTES // (2 * channels))
        due = time.monotonic()
        while samples := sound.readframes(frames):
            # Counting from the start keeps the small errors of each sleep from adding up.
            due += frames / rate
            time.sleep(max(0.0, due - time.monotonic()))
            sender.sendto(samples, (host, int(port)))


if __name__ == "__main__":
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    main(*sys.argv[1:])
