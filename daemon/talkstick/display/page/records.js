// The list of meetings, and one meeting's record: to download, correct or delete.
// Both are read again whenever the view says that they may have changed.

import { offerCorrections, openSpeaker, openStretch } from "./corrections.js";
import { attempt, onSubmit, open, showError } from "./dialogs.js";
import { $, repeat, setText } from "./dom.js";
import { dayAndTime, duration, sides } from "./figures.js";
import { command, download, meetings, review } from "./link.js";
import { drawSpeakerRow } from "./speakers.js";
import { hasFeed } from "./status.js";
import { abandon, followRecord } from "./subjects.js";

const PAGE_LENGTH = 30;
const LISTED_NAMES = 4;
const OFFER_MS = 600_000; // How long after a meeting's end an idle room offers the last record.
const GONE = 410;

let listed = PAGE_LENGTH;
let shown = null; // The id of the record that is open.
let state = ""; // What, in the view, changes with the records.
let running = null; // The id of the meeting in progress.
let offerUntil = 0;
let lastMeeting = null;

/** `request`, but with the answer to its latest call for every call, since a slow network swaps answers. */
function latestOnly(request) {
  let newest;
  const settled = (asked) => asked.catch(() => {}).then(() => (asked === newest ? asked : settled(newest)));
  return (...values) => settled((newest = request(...values)));
}

const [readList, readRecord, readLast] = [meetings, review, meetings].map(latestOnly);

const count = (number, noun) => `${number} ${noun}${number === 1 ? "" : "s"}`;

function attendance({ names, speakers }) {
  const named = names.slice(0, LISTED_NAMES).map((name) => `\u2068${name}\u2069`); // Each keeps its own direction.
  if (!named.length) return count(speakers, "speaker");
  return named.join(", ") + (speakers > named.length ? ` and ${count(speakers - named.length, "other")}` : "");
}

function drawList({ meetings: all, problems }) {
  repeat($("meetings"), "meeting", all.slice(0, listed), (button, summary) => {
    setText(button.querySelector("b"), dayAndTime(summary.started));
    setText(button.querySelector(".facts"), `${duration(summary.speech_seconds)} of talk${summary.ended ? "" : " · in progress"}`);
    setText(button.querySelector(".names"), attendance(summary));
    button.onclick = () => openRecord(summary.meeting);
  });
  $("none").hidden = all.length > 0;
  $("older").hidden = all.length <= listed;
  showError("records", problems.length ? "Some records may be missing. Tell whoever looks after this room." : "");
}

const list = () => attempt("records", readList(listed + 1), { then: drawList });

function drawRecord(id, record) {
  const { roster, ended, undo, has_words: hasWords } = record;
  const subject = { id, roster, ended, undo, refresh: () => load(id) };
  const talk = duration(roster.reduce((sum, entry) => sum + entry.seconds, 0));
  setText($("facts"), [dayAndTime(record.started), `${talk} of talk`, sides(roster)].filter(Boolean).join(" · "));
  for (const part of $("record").querySelectorAll(".with-words")) part.hidden = !hasWords;
  $("record").querySelector('[value="record.csv"]').classList.toggle("primary", !hasWords);
  const contents = hasWords ? "Or who spoke when. Of these, only JSON has the words." : "Download who spoke when. The record holds no sound and no words.";
  setText($("contents"), contents);
  repeat($("attendees"), "entry", roster, (row, entry) => {
    drawSpeakerRow(row, entry);
    row.onclick = () => openSpeaker(subject, entry);
  });
  offerCorrections($("record"), subject);
  $("stretch").onclick = () => openStretch(subject);
  $("delete").hidden = !ended;
  $("record").classList.add("loaded");
  followRecord(subject);
}

function clearRecord() {
  $("record").classList.remove("loaded");
  $("attendees").replaceChildren();
  followRecord(null);
}

/** Read the open record, and draw it. One that is no longer kept is taken off the screen. */
async function read(id) {
  try {
    const record = await readRecord(id);
    if (id === shown && $("record").open) drawRecord(id, record);
  } catch (error) {
    if (error.status === GONE && id === shown && $("deleting").ariaBusy !== "true") {
      clearRecord();
      abandon(id);
      $("deleting").close();
      showError("record", error.message);
    }
    throw error;
  }
}

function load(id) {
  if (id === shown && $("record").open) attempt("record", read(id), { then() {} });
}

export function openRecord(id, title = "The meeting’s record") {
  shown = id;
  setText($("record-title"), title);
  clearRecord();
  open("record");
  load(id);
}

export function followRecords(view, controls) {
  if (!hasFeed(view)) return;
  const { edits, meeting } = view;
  if (running && !meeting) offerUntil = performance.now() + OFFER_MS;
  running = meeting?.id ?? null;
  const now = JSON.stringify([edits, running, meeting?.roster.map(({ speaker, name }) => [speaker, name])]);
  if (!controls || now === state) return;
  state = now;
  // These reads are the page's own idea. If one fails, the next view leads to another.
  const retry = (error) => error.status === GONE || (state = "");
  if ($("records").open) readList(listed + 1).then(drawList, retry);
  if ($("record").open) read(shown).catch(retry);
  lastMeeting = null;
  if (!running && performance.now() < offerUntil) readLast(1).then(({ last }) => (lastMeeting = last?.meeting), retry);
}

export function drawOffer(view, controls, now) {
  $("offer").hidden = !controls || !hasFeed(view) || running !== null || !lastMeeting || now > offerUntil;
}

export function startRecords() {
  $("offer").onclick = () => lastMeeting && openRecord(lastMeeting, "The last meeting");
  $("list").onclick = () => {
    listed = PAGE_LENGTH;
    $("meetings").replaceChildren();
    $("none").hidden = $("older").hidden = true;
    open("records");
    list();
  };
  $("older").onclick = () => {
    listed += PAGE_LENGTH;
    list();
  };
  $("record").addEventListener("close", () => {
    if ($("record").open) return; // The event comes late, and may be of an earlier opening.
    clearRecord();
    if ($("records").open) list();
  });
  onSubmit("record", (button) => attempt("record", download(shown, button.value), { then() {}, lost: "Nothing was downloaded." }));

  $("delete").onclick = () => {
    setText($("to-delete"), $("facts").textContent);
    open("deleting");
  };
  onSubmit("deleting", () => {
    const then = () => ["deleting", "record"].forEach((id) => $(id).close());
    attempt("deleting", command({ command: "meeting.delete", meeting: shown }), { then, lost: "The record was not deleted." });
  });
}
