// Naming, merging, and giving a stretch to someone else, in the meeting in progress or in a kept record.
// A `subject` is that meeting: { id, roster, ended, refresh? }, as it was at the tap.

import { attempt, showError, field, onSubmit, open } from "./dialogs.js";
import { $, repeat, setText } from "./dom.js";
import { openEnrolment } from "./enrolment.js";
import { clock, moment, readMoment, timeOfDay } from "./figures.js";
import { command, review } from "./link.js";
import { UNKNOWN, displayName, drawSpeakerRow } from "./speakers.js";

const NEW_SPEAKER = "new";

const underWay = new Map(); // meeting and speaker -> their last correction that has no answer yet
const distinct = new Set(); // Namesakes who were said to be two people.

/** Corrections to one speaker arrive in the order in which they were made. */
function correct(subject, speaker, fields) {
  const key = `${subject.id} ${speaker}`;
  const send = () => command({ ...fields, meeting: subject.id });
  const sent = underWay.get(key)?.then(send, send) ?? send();
  underWay.set(key, sent);
  return sent.finally(() => {
    if (underWay.get(key) === sent) underWay.delete(key);
    subject.refresh?.();
  });
}

const merge = (subject, source, into) => correct(subject, source, { command: "meeting.merge", source, into });
const pairKey = (subject, pair) => `${subject.id} ${pair.map((entry) => `${entry.speaker} ${entry.name}`).sort()}`;

/** Two on the roster with one name, of whom nobody has said that they are two people. */
export function namesakes(subject) {
  const named = subject.roster.filter((entry) => entry.name);
  for (const [index, later] of named.entries()) {
    const same = named.slice(0, index).filter((entry) => entry.name.toLowerCase() === later.name.toLowerCase());
    const earlier = same.find((entry) => !distinct.has(pairKey(subject, [entry, later])));
    if (earlier) return [earlier, later];
  }
  return null;
}

/** Have this button ask about the subject's namesakes, if it has any. */
export function offerMerge(button, subject) {
  const pair = subject && namesakes(subject);
  button.hidden = !pair;
  setText(button.querySelector("bdi"), pair?.[0].name ?? "");
  button.onclick = () => askIfOne(subject, pair);
}

function askIfOne(subject, pair) {
  setText($("namesakes").querySelector("h2 bdi"), pair[0].name);
  repeat($("pair"), "entry", pair, (row, entry) => drawSpeakerRow(row, { ...entry, name: null }));
  $("same").onclick = () =>
    attempt("namesakes", merge(subject, pair[1].speaker, pair[0].speaker), { lost: "The two were not merged." });
  $("different").onclick = () => {
    distinct.add(pairKey(subject, pair));
    $("namesakes").close();
    subject.refresh?.();
  };
  open("namesakes");
}

function choices(select, options) {
  select.replaceChildren(...options.map(([value, text]) => new Option(text, value)));
}

function others(roster, speaker) {
  const label = (entry) => `${displayName(entry)} (${entry.name ? `speaker ${entry.speaker}, ` : ""}${clock(entry.seconds)})`;
  return [["", "Choose…"], ...roster.filter((e) => e.speaker !== speaker).map((e) => [e.speaker, label(e)])];
}

let save, join, assign; // What each dialog's form does, for its latest opening.

export function openSpeaker(subject, entry) {
  const { speaker } = entry;
  const typed = () => field("naming", "person").value.trim();
  save = (name = typed(), next = null) => {
    const then = (done) => {
      $("naming").close();
      const namesake = subject.roster.find((other) => done.namesakes.includes(other.speaker));
      if (next) next();
      else if (namesake) askIfOne(subject, [{ ...namesake, name }, { ...entry, name }]);
    };
    const lost = name ? `The name “${name}” was not saved.` : "The name was not removed.";
    attempt("naming", correct(subject, speaker, { command: "meeting.name", speaker, name }), { then, lost });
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
  $("reassign").onclick = saving(() => openStretch(subject, speaker));

  setText($("naming-title"), `Who is ${displayName({ speaker })}?`);
  field("naming", "person").value = entry.name ?? "";
  $("unname").hidden = !entry.name;
  $("remember").hidden = subject.ended || entry.remote;
  $("merge").hidden = subject.roster.length < 2;
  open("naming");
}

function openMerge(subject, entry) {
  setText($("merging").querySelector("label bdi"), displayName(entry));
  choices(field("merging", "into"), others(subject.roster, entry.speaker));
  join = () =>
    attempt("merging", merge(subject, entry.speaker, field("merging", "into").value), { lost: "The two were not merged." });
  open("merging");
}

/** Offer the turns of `speaker`, or everyone's. */
export function openStretch(subject, speaker = null) {
  const [list, from, to, receiver] = ["turn", "from", "to", "receiver"].map((name) => field("assigning", name));
  for (const select of [list, receiver]) choices(select, []);
  from.value = to.value = "";
  open("assigning");
  attempt("assigning", review(subject.id), { then: (record) => {
    const turns = record.turns.filter((turn) => !speaker || turn.speaker === speaker).reverse();
    const names = new Map(record.roster.map((entry) => [entry.speaker, displayName(entry)]));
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
      attempt("assigning", correct(subject, source ?? UNKNOWN, fields), { lost: "The stretch was not moved." });
    };
  } });
}

export function startCorrections() {
  onSubmit("naming", () => save());
  onSubmit("merging", () => join());
  onSubmit("assigning", () => assign());
}
