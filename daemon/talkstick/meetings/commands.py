"""Carries out the commands that correct a meeting, be it running, kept by the daemon or saved in a file."""

from talkstick.meetings.corrections import CorrectionError
from talkstick.meetings.meeting import Meeting
from talkstick.meetings.wording import called, stretch
from talkstick_protocol import UNKNOWN, Event, Timeline
from talkstick_protocol.commands import (
    NEW_SPEAKER,
    AssignStretch,
    DistinguishSpeakers,
    Done,
    MergeSpeakers,
    NameSpeaker,
    Undo,
)

Correction = NameSpeaker | MergeSpeakers | DistinguishSpeakers | AssignStretch
Edit = Correction | Undo


def carry_out(command: Edit, meeting: Meeting) -> tuple[list[Event], Done]:
    """The events and the reply. If it raises CorrectionError, nothing has changed."""
    timeline, namesakes = meeting.timeline, tuple[str, ...]()
    before = timeline.roster()
    if not isinstance(command, Undo):
        _refuse_stale(command, timeline)
    match command:
        case NameSpeaker(speaker=speaker, name=name):
            events = meeting.name(speaker, name)
            message = f"Speaker {speaker} is {name or 'unnamed'} for this meeting."
            namesakes = tuple(
                entry.speaker
                for entry in timeline.roster()
                if name and (entry.name or "").casefold() == name.casefold()
                if speaker != entry.speaker and speaker not in entry.distinct_from
            )
        case MergeSpeakers(source=source, into=into):
            events = meeting.merge(source, into)
            message = f"Speaker {source} is now part of speaker {into}"
            message += f", {timeline.name(into)}." if timeline.name(into) else "."
        case DistinguishSpeakers(speakers=(one, other)):
            events = meeting.distinguish(one, other)
            message = f"{called(one, before)} and {called(other, before)} are two people."
        case AssignStretch(start=start, end=end, speaker=speaker):
            events = meeting.assign(start, end, speaker, command.source)
            if speaker == NEW_SPEAKER:
                (speaker,) = {each.speaker for each in timeline.roster()} - {each.speaker for each in before}
            message = f"{called(speaker, before)} has the speech {stretch(start, min(end, timeline.at))}."
        case Undo(correction=seen):
            offer = meeting.undoable
            if seen and seen != (offer and offer.id):
                raise CorrectionError(
                    "That is undone already, or another correction has followed it. Nothing was changed.",
                    "stale",
                )
            events = meeting.undo()
            message = f"Undone: {offer and offer.description}."
    return events, Done(message=message, namesakes=namesakes, undo=meeting.undoable)


def _refuse_stale(command: Correction, timeline: Timeline) -> None:
    """An id that has been merged away now leads to someone whom the sender did not mean."""
    roster = timeline.roster()
    present = {UNKNOWN, *(entry.speaker for entry in roster)}
    for speaker in (*_involved(command), *command.seen):
        who, name = command.seen.get(speaker) or f"Speaker {speaker}", timeline.name(speaker)
        if (standing := timeline.resolve(speaker)) != speaker:
            change = f"has meanwhile been merged into {called(standing, roster)}"
        elif speaker not in command.seen:
            continue
        elif speaker not in present:
            change = "is no longer among the speakers"
        elif name == command.seen[speaker] or _asks_for(command, speaker, name):
            continue
        else:
            change = f"has meanwhile been named {name}" if name else "has meanwhile lost that name"
        raise CorrectionError(f"{who} {change}. Nothing was changed.", "stale")


def _involved(command: Correction) -> list[str]:
    match command:
        case NameSpeaker():
            return [command.speaker]
        case MergeSpeakers():
            return [command.source, command.into]
        case DistinguishSpeakers():
            return [*command.speakers]
        case AssignStretch():
            return [command.speaker, command.source or UNKNOWN]


def _asks_for(command: Edit, speaker: str, name: str | None) -> bool:
    return isinstance(command, NameSpeaker) and (command.speaker, command.name) == (speaker, name)
