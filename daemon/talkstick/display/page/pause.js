// Pause and Resume. They are two buttons in two places, so that no tap that means "pause" can open the microphone.

import { report } from "./dialogs.js";
import { $, setText } from "./dom.js";
import { command } from "./link.js";
import { hasFeed } from "./status.js";

const RESUME_AFTER_MS = 1000; // Resume takes no tap that was meant for what was there before it.
const RESUME_LIFE_MS = 10_000; // The server ignores a Resume that takes longer.
const PAUSE_PATIENCE_MS = 700; // After this long without an answer, the room is told that it is still heard.

let shownPause = null; // The id of the pause on the screen. Resume ends that one and no later one.
let pausing = null; // { at, earlier, failed } from a tap on Pause until it is known to have worked
let resumeFrom = 0;
let resuming = false;
let resumeMayArriveUntil = 0;

async function pause() {
  const tap = (pausing = { at: performance.now(), earlier: shownPause, failed: false });
  try {
    await command({ command: "meeting.pause" });
    pausing = null;
  } catch (error) {
    tap.failed = true;
    if (error.status === 400) report(error.message);
  }
}

async function resume() {
  resuming = $("resume").disabled = true;
  resumeMayArriveUntil = performance.now() + RESUME_LIFE_MS;
  try {
    await command({ command: "meeting.resume", pause: shownPause });
    resumeMayArriveUntil = 0;
  } catch (error) {
    report(error.message);
  }
  resuming = false;
}

export function startPause() {
  $("pause").onclick = $("retry").onclick = pause;
  $("dismiss").onclick = () => (pausing = null);
  $("resume").onclick = resume;
  addEventListener("close", () => (resumeFrom = performance.now() + RESUME_AFTER_MS), true);
}

function drawWarning(view, now) {
  $("unpaused").hidden = !pausing || view.status === "paused" || (!pausing.failed && now - pausing.at < PAUSE_PATIENCE_MS);
  if ($("unpaused").hidden) return;
  const cause = pausing.failed ? "Pause did not get through." : "Not paused yet.";
  const effect = hasFeed(view) ? "The room is still being heard." : "Assume that the room is still being heard.";
  setText($("unpaused").querySelector("p"), `${cause} ${effect}`);
  $("dismiss").hidden = !pausing.failed;
}

export function drawPause(view, controls, now) {
  const paused = view.status === "paused";
  const pause = view.pause ?? null;
  if (!paused || pause !== shownPause) resumeFrom = now + RESUME_AFTER_MS;
  if (paused && pause !== pausing?.earlier) pausing = null;
  shownPause = pause;
  drawWarning(view, now);
  // A new Pause takes back a Resume that is still on its way.
  $("pause").disabled = paused && now >= resumeMayArriveUntil;
  $("resume").hidden = !controls || !paused;
  $("resume").disabled = resuming || now < resumeFrom;
}
