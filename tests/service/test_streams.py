"""Live streams from real senders, as far as the sound that the engine is given."""

import socket
import ssl
import subprocess
import threading
import time
from contextlib import contextmanager, suppress
from socketserver import StreamRequestHandler, TCPServer

import numpy as np
import psutil
import pytest

from talkstick import settings
from talkstick.audio.ring import now
from talkstick.service.inputs import listen_to
from talkstick.service.intake import Intake
from tests.support import senders
from tests.support.daemon import free_port, wait_until
from tests.support.microphone import write_wav


class Ear:
    """A source and an intake, driven as the worker drives them."""

    def __init__(self, source):
        self.source, self.intake = source, Intake(now(), source.far_end)
        self.began, self.sounds = now(), []

    def take(self):
        time.sleep(0.02)
        while sound := self.intake.take(self.source.condition, now()):
            self.sounds.append(sound)
            if not self.intake.lag_seconds:
                break

    def until(self, audio, problem=""):
        """The seconds that it took."""
        began = now()
        while not (self.intake.condition.audio == audio and problem in (self.intake.condition.problem or "")):
            assert now() < began + 12, self.intake.condition
            self.take()
        return now() - began

    def hear(self, seconds):
        first, end = len(self.sounds), now() + seconds
        while now() < end:
            self.take()
        return self.sounds[first:]

    @property
    def clock_error(self):
        """How far the samples that were heard or skipped are from the time that has passed."""
        counted = sum(each.gap + len(each.samples) for each in self.sounds) / 16_000
        return counted - (self.sounds[-1].captured - self.began)


@pytest.fixture
def ear(home):
    sources = []

    def listen(device, **more):
        sources.append(listen_to(settings.load(home.config, device=str(device), **more), lambda: None))
        threading.Thread(target=sources[-1].run, daemon=True).start()
        sources[-1].open(0)
        return Ear(sources[-1])

    yield listen
    for source in sources:
        source.close(10)


def tones(folder, channels):
    """Channel N carries N times 200 Hz."""
    seconds = np.arange(30 * 16_000)[:, None] / 16_000
    waves = 0.2 * np.sin(2 * np.pi * 200 * np.arange(1, channels + 1) * seconds)
    return write_wav(folder / f"{channels}.wav", waves)


def pitches(samples):
    spectrum = np.abs(np.fft.rfft(samples, 16_000, axis=0))
    return list(np.round(spectrum.argmax(axis=0), -2))


def room(sounds):
    return np.concatenate([each.samples for each in sounds if len(each.samples)])


@pytest.mark.parametrize(
    ("url", "output", "channels", "raw"),
    [
        ("rtp://{}", "-ar 8000 -c:a pcm_mulaw -f rtp rtp://{}", 1, None),
        ("udp://{}", "-ar 48000 -c:a aac -f mpegts udp://{}", 2, None),
        ("udp://{}", "-f s24be udp://{}?pkt_size=1440", 6, "s24be:16000:6"),
        ("http://{}/room", "-ar 48000 -f wav -listen 1 http://{}/room", 2, None),
        ("tcp://{}", "-f mp3 tcp://{}?listen=1", 2, None),
    ],
)
def test_each_kind_of_stream_comes_with_its_channels_in_order(ear, tmp_path, url, output, channels, raw):
    place = f"127.0.0.1:{senders.free_rtp_port() if url.startswith(('rtp', 'udp')) else free_port()}"
    with senders.ffmpeg(tones(tmp_path, channels), output.format(place)):
        listening = ear(url.format(place), raw=raw)
        listening.until("ok")
        assert pitches(room(listening.hear(1))) == [200 * n for n in range(1, channels + 1)]


@contextmanager
def lossy_network(to_port, loses):
    """A port that passes datagrams on, but for those whose number `loses` picks."""
    with socket.socket(type=socket.SOCK_DGRAM) as relay:
        relay.bind(("127.0.0.1", senders.free_rtp_port()))
        relay.settimeout(0.1)

        def forward():
            count = 0
            while relay.fileno() >= 0:
                with suppress(OSError):
                    packet, count = relay.recv(2048), count + 1
                    if not loses(count):
                        relay.sendto(packet, ("127.0.0.1", to_port))

        threading.Thread(target=forward, daemon=True).start()
        yield relay.getsockname()[1]


def test_aes67_keeps_time_through_lost_packets_a_stall_and_a_new_start(ear, tmp_path):
    port, sound = senders.free_rtp_port(), tones(tmp_path, 8)
    sdp = senders.write_aes67_sdp(tmp_path / "ceiling.sdp", port, 8)
    listening = ear(sdp, channels="2-4", far_end="channel:8")
    assert listening.until("missing") < 2
    bound = wait_until(lambda: [each for each in psutil.net_connections("udp") if each.laddr.port == port])
    assert [each.laddr.ip for each in bound] == ["127.0.0.1"]

    with lossy_network(port, lambda count: count % 100 < 10) as relay:
        for _ in range(2):
            with senders.ffmpeg(sound, senders.aes67(relay, 8)):
                assert listening.until("ok") < 3
                dropped, heard = listening.intake.dropped_seconds, listening.hear(2.5)
                assert pitches(room(heard)) == [400, 600, 800]
                assert pitches(np.concatenate([each.far for each in heard])[:, None]) == [1600]
                assert len(room(heard)) / 16_000 == pytest.approx(2.5, abs=0.2)
                assert listening.intake.dropped_seconds - dropped == pytest.approx(0.25, abs=0.1)
                assert abs(listening.clock_error) < 0.2
            assert listening.until("stalled") < 2


def test_the_far_end_is_a_stream_of_its_own(ear, tmp_path):
    near, far = (f"udp://127.0.0.1:{senders.free_rtp_port()}" for _ in range(2))
    listening = ear(near, far_end=f"{far}?fifo_size=5000", raw="s16le:16000:1")
    output = f"-af pan=mono|c0=c0 -f s16le {near} -af pan=mono|c0=c1 -f s16le {far}"
    with senders.ffmpeg(tones(tmp_path, 2), output):
        listening.until("ok")
        heard = listening.hear(1.5)[-5:]
    assert pitches(np.column_stack([room(heard), np.concatenate([each.far for each in heard])])) == [200, 400]
    assert listening.intake.facts()["far_end"].source == far


@contextmanager
def server(reply, tls=None):
    """The port of a server that answers every request with the same bytes."""

    class Handler(StreamRequestHandler):
        def handle(self):
            while self.rfile.readline().strip():
                pass
            with suppress(OSError):
                self.wfile.write(reply)

    with TCPServer(("127.0.0.1", 0), Handler) as serving:
        if tls:
            serving.socket = tls.wrap_socket(serving.socket, server_side=True)
        threading.Thread(target=serving.serve_forever, args=(0.05,), daemon=True).start()
        yield serving.server_address[1]
        serving.shutdown()


@pytest.fixture
def bystander(monkeypatch):
    """An address that nobody was given. It is the environment's proxy too, and must hear from nobody."""
    with socket.create_server(("127.0.0.1", 0)) as other:
        other.setblocking(False)
        place = f"127.0.0.1:{other.getsockname()[1]}"
        monkeypatch.setenv("http_proxy", f"http://{place}")
        monkeypatch.setenv("no_proxy", "")
        yield place
        with pytest.raises(BlockingIOError):
            other.accept()


OK = "HTTP/1.0 200 OK\r\nContent-Type: "
PLAYLIST = "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\nhttp://{}/a.ts\n#EXT-X-ENDLIST\n"


@pytest.mark.parametrize(
    ("scheme", "reply", "problem"),
    [
        ("http", "HTTP/1.0 302 Found\r\nLocation: http://{}/a\r\n\r\n", "redirects"),
        ("rtsp", "RTSP/1.0 302 Moved\r\nCSeq: 1\r\nLocation: rtsp://{}/a\r\n\r\n", "redirects"),
        ("rtsp", "RTSP/1.0 302 Moved\r\nCSeq: 1\r\nLocation: tcp://{}\r\n\r\n", "The stream"),
        ("http", f"{OK}application/vnd.apple.mpegurl\r\n\r\n{PLAYLIST}", "A playlist is not followed"),
        ("http", f"{OK}text/plain\r\n\r\nffconcat version 1.0\nfile http://{{}}/a\n", "known format"),
        ("http", "HTTP/1.0 401 Unauthorized\r\n\r\n", "password"),
    ],
    ids=["http redirect", "rtsp redirect", "rtsp to tcp", "playlist", "concat", "password"],
)
def test_no_other_address_is_contacted_and_the_reason_has_no_password(ear, bystander, scheme, reply, problem):
    with server(reply.format(bystander).encode()) as port:
        listening = ear(f"{scheme}://me:secret@127.0.0.1:{port}/room.m3u8")
        listening.until("missing", problem)
    assert "secret" not in str(listening.intake.facts())


def test_https_needs_a_certificate_that_is_trusted(ear, bystander, tmp_path, monkeypatch):
    pem = tmp_path / "server.pem"
    options = "-x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=localhost"
    subprocess.run(
        ["openssl", "req", *options.split(), "-keyout", pem, "-out", pem], check=True, capture_output=True
    )
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(pem)
    with server(b"HTTP/1.0 404 Not Found\r\n\r\n", tls) as port:
        ear(f"https://localhost:{port}/room").until("missing", "certificate")
        monkeypatch.setenv("SSL_CERT_FILE", str(pem))
        ear(f"https://localhost:{port}/room").until("missing", "404")


def test_a_recording_on_a_web_server_is_not_taken_for_a_room(ear, tmp_path):
    with server(f"{OK}audio/wav\r\n\r\n".encode() + tones(tmp_path, 1).read_bytes()) as port:
        listening = ear(f"http://127.0.0.1:{port}/meeting.wav")
        listening.until("missing", "faster than real time")
    assert not any(len(each.samples) for each in listening.sounds)


def test_a_receiver_that_crashes_is_replaced(ear, tmp_path):
    url = f"udp://127.0.0.1:{senders.free_rtp_port()}"
    with senders.ffmpeg(tones(tmp_path, 1), f"-f s16le {url}"):
        listening = ear(url, raw="s16le:16000:1")
        listening.until("ok")
        (receiver,) = [
            each for each in psutil.Process().children() if "talkstick.audio.receiver" in each.cmdline()
        ]
        receiver.kill()
        listening.until("missing", "crashed")
        assert listening.until("ok") < 3
