// A correction acts on what its sender saw. Its `subject` is a meeting as it was when the dialog opened:
// { id, roster, undo, ended, refresh? }. The daemon refuses it if one of its speakers has changed since, and an
// open dialog says so as soon as this screen knows.

import { $, setText } from "./dom.js";
import { command } from "./link.js";
import { displayName } from "./speakers.js";
import { hasFeed } from "./status.js";

const underWay = new Map(); // meeting and speaker -> their last correction that has no answer yet
const ownNames = new Map(); // meeting and speaker -> { name, number } of this screen's latest naming of them
const watched = new Map(); // dialog -> { subject, entries, outdated }
let namings = 0;
let running; // The meeting in progress; null if there is none, and undefined without a feed.
let record = null; // The one that is open.

const key = (subject, speaker) => `${subject.id} ${speaker}`;

/** The subject for a dialog that opens now. */
export const asSeen = (meeting) => ({ namings, ...meeting }); // One that is a subject already stays as it is.

/** The meeting as this screen last heard of it, if it is on show. */
export const latest = ({ id }) => [running, record].find((meeting) => meeting?.id === id);

/** A name that this screen gave after the dialog opened is no surprise to its user. */
function seenName(subject, { speaker, name }) {
  const own = ownNames.get(key(subject, speaker));
  return own?.number > subject.namings ? own.name : name;
}

/** Send a correction about these roster entries. Those whose first is the same speaker arrive in order. */
export function correct(subject, entries, fields) {
  const queue = key(subject, entries[0]?.speaker);
  const send = async () => {
    const seen = Object.fromEntries(entries.map((entry) => [entry.speaker, seenName(subject, entry)]));
    const done = await command({ ...fields, meeting: subject.id, ...(entries.length ? { seen } : {}) });
    if (fields.command === "meeting.name") ownNames.set(queue, { name: fields.name, number: ++namings });
    return done;
  };
  const sent = underWay.get(queue)?.then(send, send) ?? send();
  underWay.set(queue, sent);
  return sent.finally(() => {
    if (underWay.get(queue) === sent) underWay.delete(queue);
    subject.refresh?.();
  });
}

function changeTo(subject, entry, roster) {
  const now = roster.find(({ speaker }) => speaker === entry.speaker);
  if (!now) return `${displayName(entry)} is no longer listed: their turns now belong to someone else.`;
  const own = ownNames.get(key(subject, entry.speaker));
  if (now.name === entry.name || now.name === own?.name || underWay.has(key(subject, entry.speaker))) return "";
  return now.name ? `${displayName(entry)} is now called “${now.name}”.` : `The name “${entry.name}” has been removed.`;
}

function drawNotices() {
  for (const [id, { subject, entries, outdated }] of watched) {
    if (!$(id).open || $(id).ariaBusy === "true") continue;
    const now = latest(subject);
    const change = now && (entries.map((entry) => changeTo(subject, entry, now.roster)).find(Boolean) ?? outdated(now));
    const over = !subject.ended && running !== undefined && running?.id !== subject.id;
    $(id).classList.toggle("outdated", Boolean(change));
    $(id).classList.toggle("over", over);
    const ending = over ? "That meeting is over. A change made here goes into its record." : "";
    setText($(id).querySelector(".notice"), change ? `${change} Close this and look again.` : ending);
  }
}

/** Have the open dialog `id` say so when one of these entries changes, or `outdated` finds a reason. */
export function watch(id, subject, entries, outdated = () => "") {
  watched.set(id, { subject, entries, outdated });
  drawNotices();
}

/** Close the dialogs about a meeting that is no longer kept. */
export function abandon(meeting) {
  for (const [id, { subject }] of watched) if (subject.id === meeting) $(id).close();
}

export function followMeeting(view) {
  running = hasFeed(view) ? view.meeting : undefined;
  drawNotices();
}

export function followRecord(subject) {
  record = subject;
  drawNotices();
}
