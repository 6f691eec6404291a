// Pause, Resume and End meeting.

import { attempt, onSubmit, open, report } from "./dialogs.js";
import { $ } from "./dom.js";
import { command } from "./link.js";
import { openRecord } from "./records.js";

const RESUME_AFTER_MS = 1000; // Resume takes no tap that was meant for what was there before it.
const OFFER_MS = 600_000; // How long an idle room offers the record of the meeting that has just ended.
const WITHOUT_FEED = ["connecting", "nofeed", "locked", "stopping"];

let meeting = null; // The id of the one in progress.
let ending = null; // The id that "End the meeting?" asks about.
let ended = null; // { meeting, at }
let resumeFrom = 0;
let resuming = false;

const send = (name) => command({ command: name }).catch((error) => report(error.message));

export function startControls() {
  // These are two buttons in two places, so that no tap that means "pause" can open the microphone.
  $("pause").onclick = () => send("meeting.pause");
  $("resume").onclick = async () => {
    resuming = $("resume").disabled = true;
    await send("meeting.resume");
    resuming = false;
  };
  addEventListener("close", () => (resumeFrom = performance.now() + RESUME_AFTER_MS), true);

  $("end").onclick = () => {
    ending = meeting;
    open("ending");
  };
  onSubmit("ending", () => {
    const id = ending;
    const then = () => {
      $("ending").close();
      openRecord(id, "The meeting is over");
    };
    attempt("ending", command({ command: "meeting.end", meeting: id }), { then, lost: "The meeting was not ended." });
  });
  $("offer").onclick = () => openRecord(ended.meeting);
}

export function drawControls(view, controls, now) {
  const paused = view.status === "paused";
  if (!paused) resumeFrom = now + RESUME_AFTER_MS;
  if (!WITHOUT_FEED.includes(view.status)) {
    if (meeting && !view.meeting) ended = { meeting, at: now };
    meeting = view.meeting?.id ?? null;
  }
  if (ending !== meeting && $("ending").ariaBusy !== "true") $("ending").close();

  $("controls").hidden = !controls;
  $("pause").disabled = paused;
  $("resume").hidden = !controls || !paused;
  $("resume").disabled = resuming || now < resumeFrom;
  $("end").disabled = !view.meeting;
  $("offer").hidden = !controls || meeting !== null || !ended || now - ended.at > OFFER_MS;
}
