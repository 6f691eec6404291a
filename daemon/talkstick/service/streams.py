"""The source that listens to a live stream, as the room's microphone or as the far end."""

from collections.abc import Callable

from talkstick.audio.address import Address
from talkstick.audio.channels import Wiring
from talkstick.audio.pacing import STALL_SECONDS, PacedBlock
from talkstick.audio.reception import Reception, Trouble
from talkstick.audio.ring import BLOCK_SECONDS, Ring, now
from talkstick.errors import DeviceError
from talkstick.service.sources import CLOSED, NO_ANSWER, Condition, Source

CHECK_SECONDS = 0.1
# A receiver that has crashed is replaced at once. One that never gave sound would only fail again.
RESTART_SECONDS = 2.0


class LiveStream(Source):
    """The room has `wire`, which says which of so many channels are heard, or raises DeviceError.

    A pause closes the stream. Standard input cannot be opened again, so it is read on and thrown away.
    """

    def __init__(
        self,
        address: Address,
        raw: str | None,
        wake: Callable[[], None],
        wire: Callable[[int], Wiring] | None = None,
    ) -> None:
        super().__init__(wake)
        self._address, self._raw, self._wire = address, raw, wire
        self._piped = address.kind == "stdin"
        self._wanted_since: float | None = None
        self._trouble: str | None = None

    def run(self) -> None:
        while True:
            with self._changed:
                if not (self._wanted or self._piped):
                    self._close()
                    self._changed.wait_for(lambda: self._wanted)
            try:
                with Reception(self._address, self._raw) as reception:
                    if last := self._receive(reception):
                        return self._end(last)
            except (EOFError, DeviceError) as error:
                flowed = self._condition.ring is not None
                problem = str(error) or self._trouble or f"The receiver of {self._address.shown} has crashed."
                if self._piped:
                    return self._end(Trouble(problem))
                self._lose(problem)
                with self._changed:
                    self._changed.wait_for(lambda: not self._wanted, 0 if flowed else RESTART_SECONDS)

    def _receive(self, reception: Reception) -> Trouble | None:
        """Until the stream is to be closed, or has ended for good."""
        while self._wanted or self._piped:
            news = reception.next(CHECK_SECONDS)
            if isinstance(news, Trouble) and news.for_good:
                return news
            with self._changed:
                if not self._wanted:
                    if self._piped:
                        self._close()
                    continue
                self._wanted_since = self._wanted_since or now()
                if isinstance(news, Trouble):
                    self._trouble = news.problem
                    self._lose(news.problem)
                elif news and news.captured - BLOCK_SECONDS >= self._wanted_since:
                    self._deliver(news)
                self._notice_silence(self._wanted_since)
        return None

    def _deliver(self, block: PacedBlock) -> None:
        ring, form = self._condition.ring, (block.rate, block.frames.shape[1])
        if not ring or ring.stalled or (ring.rate, ring.channels) != form:
            try:
                wiring = self._wire(form[1]) if self._wire else None
            except DeviceError as error:
                self._lose(str(error))
                return
            ring, name = Ring(*form, self._wake, stall_seconds=STALL_SECONDS), self._address.shown
            self._report(Condition("ok", None, name, ring, wiring, name))
        self._trouble = None
        ring.put(
            block.frames.tobytes(),
            block.after_break,
            captured=block.captured,
            concealed_seconds=block.concealed_seconds,
        )

    def _notice_silence(self, since: float) -> None:
        name = self._address.shown
        if self._condition.ring and self._condition.ring.stalled:
            self._report(Condition("stalled", f"No more sound comes from {name}.", name))
        elif self._condition is NO_ANSWER and now() > since + STALL_SECONDS:
            self._lose(f"No sound has come from {name} yet.")

    def _lose(self, problem: str) -> None:
        if self._condition != (missing := Condition("missing", problem)):
            self._report(missing)

    def _close(self) -> None:
        self._wanted_since = self._trouble = None
        if self._condition is not CLOSED:
            self._report(CLOSED)

    def _end(self, last: Trouble) -> None:
        """The daemon ends with the room's pipe. It goes on without the far end's."""
        with self._changed:
            self._lose(last.problem)
            while not self._wire:
                if self._wanted:
                    self._lose(last.problem)
                else:
                    self._close()
                self._changed.wait()
        if not last.ended:
            raise DeviceError(last.problem)
