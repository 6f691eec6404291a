// Giving a voice sample.

import { attempt, field, onSubmit, open, report } from "./dialogs.js";
import { $, setText } from "./dom.js";
import { checkSample, command, giveSample } from "./link.js";
import { isOpen } from "./status.js";

const COUNTDOWN_SECONDS = 3;
const RECORDING_SECONDS = 15;

let stop = null; // Takes the consent back, from the countdown until the sample is stored.

const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

export function openEnrolment(name) {
  field("enrolling", "person").value = name;
  field("enrolling", "replace").checked = false;
  $("enrolling").classList.remove("enrolled");
  setText($("progress"), "");
  setText($("warning"), "");
  open("enrolling");
}

async function record(fields, signal) {
  const stopped = new Promise((resolve) => signal.addEventListener("abort", resolve));
  const unlessStopped = async (work) => {
    await Promise.race([work, stopped]);
    if (signal.aborted) throw new Error("Stopped. Nothing was recorded.");
  };
  await unlessStopped(checkSample(fields));
  for (let left = COUNTDOWN_SECONDS; left > 0; left--) {
    setText($("progress"), `Starting in ${left}…`);
    await unlessStopped(sleep(1000));
  }
  let left = RECORDING_SECONDS;
  const count = () => setText($("progress"), left > 0 ? `Recording. Keep talking: ${left--}` : "One moment…");
  count();
  const counter = setInterval(count, 1000);
  return giveSample({ ...fields, seconds: RECORDING_SECONDS }, signal).finally(() => clearInterval(counter));
}

function thank({ sounds_like: other }) {
  $("enrolling").classList.add("enrolled");
  setText($("progress"), "Thank you. Your voice is remembered.");
  if (!other) return;
  setText(
    $("warning"),
    `It sounds like “${other}”, who is remembered already. If that is you too, you may be shown under either name: ` +
      "ask whoever looks after this room to remove one.",
  );
}

function enrol() {
  const fields = { name: field("enrolling", "person").value, replace: field("enrolling", "replace").checked };
  const consent = new AbortController();
  stop = () => consent.abort();
  const recording = record(fields, consent.signal).finally(() => setText($("progress"), ""));
  attempt("enrolling", recording, { then: thank });
  $("abort").disabled = false;
  // A sample that was whole before the dialog closed has been stored, and its giver must know.
  recording.then(() => $("enrolling").open || report("It was too late to stop: your voice is remembered."), () => {});
}

export function startEnrolment() {
  $("enrol").onclick = () => openEnrolment("");
  onSubmit("enrolling", enrol);
  $("abort").onclick = () => stop();
  $("enrolling").addEventListener("close", () => stop?.());
  $("stop").onclick = () => command({ command: "enroll.stop" }).catch((error) => report(error.message));
}

export function drawEnrolment({ status, sample }) {
  $("enrol").disabled = !isOpen(status) || Boolean(sample); // A noise gate is silent until one talks.
}
