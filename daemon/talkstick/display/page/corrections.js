// Naming, merging, giving a stretch to someone else, and undoing, in the meeting in progress or in a kept record.

import { attempt, field, onSubmit, open, showError } from "./dialogs.js";
import { $, repeat, setText } from "./dom.js";
import { openEnrolment } from "./enrolment.js";
import { clock, moment, readMoment, timeOfDay } from "./figures.js";
import { review } from "./link.js";
import { displayName, drawSpeakerRow } from "./speakers.js";
import { asSeen, correct, latest, watch } from "./subjects.js";

const NEW_SPEAKER = "new";

const merge = (subject, source, into) =>
  correct(subject, [source, into], { command: "meeting.merge", source: source.speaker, into: into.speaker });

const sameName = (one, other) => one.name?.toLowerCase() === other.name?.toLowerCase();
const areDistinct = (one, other) => one.distinct_from.includes(other.speaker);

/** Two on the roster with one name, of whom nobody has said that they are two people. */
function namesakes(roster) {
  const named = roster.filter((entry) => entry.name);
  for (const [index, later] of named.entries()) {
    const earlier = named.slice(0, index).find((entry) => sameName(entry, later) && !areDistinct(entry, later));
    if (earlier) return [earlier, later];
  }
  return null;
}

/** Show the buttons in `place` that ask about this meeting's namesakes and undo its latest correction. */
export function offerCorrections(place, meeting) {
  const [ask, undo] = [".namesake", ".undo"].map((button) => place.querySelector(button));
  const pair = meeting && namesakes(meeting.roster);
  ask.hidden = !pair;
  setText(ask.querySelector("bdi"), pair?.[0].name ?? "");
  ask.onclick = () => askIfOne(asSeen(meeting), pair);
  undo.hidden = !meeting?.undo;
  setText(undo, meeting?.undo?.kind === "merge" ? "Undo the merge…" : "Undo the moved turn…");
  undo.onclick = () => openUndo(asSeen(meeting));
}

function askIfOne(subject, pair) {
  setText($("namesakes").querySelector("h2 bdi"), pair[0].name);
  repeat($("pair"), "entry", pair, (row, entry) => drawSpeakerRow(row, { ...entry, name: null }));
  const distinguish = { command: "meeting.distinguish", speakers: pair.map((entry) => entry.speaker) };
  $("same").onclick = () => attempt("namesakes", merge(subject, pair[1], pair[0]), { lost: "The two were not merged." });
  $("different").onclick = () => attempt("namesakes", correct(subject, pair, distinguish), { lost: "The answer was not saved." });
  open("namesakes");
  watch("namesakes", subject, pair, ({ roster }) =>
    roster.some((entry) => entry.speaker === pair[0].speaker && areDistinct(entry, pair[1])) ? "Someone has said that they are two people." : "",
  );
}

function openUndo(subject) {
  const { id, description } = subject.undo;
  setText($("undone"), `${description}.`);
  takeBack = () => attempt("undoing", correct(subject, [], { command: "meeting.undo", correction: id }), { lost: "Nothing was undone." });
  open("undoing");
  watch("undoing", subject, [], ({ undo }) => (undo?.id === id ? "" : "This is no longer the latest correction."));
}

function choices(select, options) {
  select.replaceChildren(...options.map(([value, text]) => new Option(text, value)));
}

function others(roster, speaker) {
  const label = (entry) => `${displayName(entry)} (${entry.name ? `speaker ${entry.speaker}, ` : ""}${clock(entry.seconds)})`;
  return [["", "Choose…"], ...roster.filter((e) => e.speaker !== speaker).map((e) => [e.speaker, label(e)])];
}

let save, join, assign, takeBack; // What each dialog's form does, for its latest opening.

export function openSpeaker(meeting, entry) {
  const [subject, { speaker }] = [asSeen(meeting), entry];
  // Spelt as the daemon will store it.
  const typed = () => field("naming", "person").value.normalize("NFC").trim().replace(/\s+/g, " ");
  save = (name = typed(), next = null) => {
    const then = (done) => {
      $("naming").close();
      const { roster } = latest(subject) ?? subject;
      const namesake = roster.find((other) => done.namesakes.includes(other.speaker) && sameName(other, { name }));
      if (next) next();
      else if (namesake) askIfOne(subject, [namesake, { ...entry, name }]);
    };
    const lost = name ? `The name “${name}” was not saved.` : "The name was not removed.";
    attempt("naming", correct(subject, [entry], { command: "meeting.name", speaker, name }), { then, lost });
  };
  // Whatever is done next, a name that was just typed is saved first.
  const saving = (next) => () => {
    const name = typed();
    if (name && name !== entry.name) return save(name, () => next({ ...entry, name }));
    $("naming").close();
    next(entry);
  };
  $("unname").onclick = () => save(null);
  $("remember").onclick = saving(({ name }) => openEnrolment(name ?? ""));
  $("merge").onclick = saving((named) => openMerge(subject, named));
  $("reassign").onclick = saving((named) => openStretch(subject, named));

  setText($("naming-title"), `Who is ${displayName({ speaker })}?`);
  field("naming", "person").value = entry.name ?? "";
  $("unname").hidden = !entry.name;
  $("remember").hidden = subject.ended || entry.remote;
  $("merge").hidden = subject.roster.length < 2;
  open("naming");
  watch("naming", subject, [entry]);
}

function openMerge(subject, entry) {
  setText($("merging").querySelector("label bdi"), displayName(entry));
  const { roster } = latest(subject) ?? subject;
  choices(field("merging", "into"), others(roster, entry.speaker));
  join = () => {
    const into = roster.find(({ speaker }) => speaker === field("merging", "into").value);
    attempt("merging", merge(subject, entry, into), { lost: "The two were not merged." });
  };
  open("merging");
  watch("merging", subject, [entry]);
}

/** Offer the turns of the speaker in `entry`, or everyone's. */
export function openStretch(meeting, entry = null) {
  const [subject, speaker] = [asSeen(meeting), entry?.speaker];
  const [list, from, to, receiver] = ["turn", "from", "to", "receiver"].map((name) => field("assigning", name));
  for (const select of [list, receiver]) choices(select, []);
  from.value = to.value = "";
  open("assigning");
  watch("assigning", subject, entry ? [entry] : []);
  attempt("assigning", review(subject.id), { then: (record) => {
    const turns = record.turns.filter((turn) => !speaker || turn.speaker === speaker).reverse();
    const names = new Map(record.roster.map((each) => [each.speaker, displayName(each)]));
    const label = ({ start, end, speaker }) =>
      [`${clock(start)}–${clock(Math.ceil(end))}`, names.get(speaker) ?? displayName({ speaker }), timeOfDay(record.started, start)].join(" · ");
    choices(list, [...turns.map((turn, index) => [index, label(turn)]), ["", "Another stretch, whoever has it"]]);
    list.onchange = () => {
      const turn = turns[list.value];
      [from.value, to.value] = turn ? [moment(turn.start), moment(turn.end)] : ["", ""];
      choices(receiver, [...others(record.roster, turn?.speaker), [NEW_SPEAKER, "Someone who is not listed"]]);
    };
    list.onchange();
    assign = () => {
      const turn = turns[list.value];
      // A time that was left alone is exact, so that no sliver of the turn stays behind.
      const read = (input, exact) => (turn && input.value === moment(exact) ? exact : readMoment(input.value));
      const [start, end] = [read(from, turn?.start), read(to, turn?.end)];
      if (start === null || end === null) return showError("assigning", "Give minutes and seconds, as in 12:05.");
      if (end <= start) return showError("assigning", "The stretch must end after it begins.");
      const source = turn?.speaker ?? null;
      const fields = { command: "meeting.assign", start, end, speaker: receiver.value, source };
      const involved = [source, receiver.value].flatMap((id) => record.roster.filter((each) => each.speaker === id));
      attempt("assigning", correct(subject, involved, fields), { lost: "The stretch was not moved." });
    };
  } });
}

export function startCorrections() {
  onSubmit("naming", () => save());
  onSubmit("merging", () => join());
  onSubmit("assigning", () => assign());
  onSubmit("undoing", () => takeBack());
}
