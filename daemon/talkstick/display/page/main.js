// The server sends whole views of the room; the page keeps only the latest, and draws it.

import { drawBoard, scrollBoard } from "./board.js";
import { drawPassages } from "./captions.js";
import { drawControls, startControls } from "./controls.js";
import { offerCorrections, openSpeaker, startCorrections } from "./corrections.js";
import { open, startDialogs } from "./dialogs.js";
import { $, repeat } from "./dom.js";
import { drawEnrolment, startEnrolment } from "./enrolment.js";
import { follow } from "./link.js";
import { drawPause, startPause } from "./pause.js";
import { drawOffer, followRecords, startRecords } from "./records.js";
import { drawSpeakerRow } from "./speakers.js";
import { drawStage, fitHeadline } from "./stage.js";
import { drawStatus } from "./status.js";
import { followMeeting } from "./subjects.js";

const TICK_MS = 100; // The lanes move about a pixel in this time.

let latest = { controls: false, view: { status: "connecting", meeting: null } };

/** What changes with time alone; with `news`, the rows and captions too. The large name comes last, and takes the room that is left. */
function draw(news = false) {
  const { view, controls } = latest;
  const now = performance.now();
  drawControls(view, controls);
  drawPause(view, controls, now);
  drawOffer(view, controls, now);
  $("captions").hidden = !(view.captions && view.meeting);
  document.querySelector("main").classList.toggle("captioned", !$("captions").hidden);
  const speaking = drawStage(view, controls, now);
  if (news) drawBoard(view, controls, now);
  if (news) drawPassages($("passages"), $("captions").hidden ? [] : view.meeting.passages);
  fitHeadline();
  scrollBoard(speaking, now);
}

function drawEveryone() {
  const roster = $("everyone").open ? (latest.view.meeting?.roster ?? []) : [];
  repeat($("all"), "entry", roster, (row, entry) => {
    drawSpeakerRow(row, entry);
    row.disabled = !latest.controls;
  });
}

function show(message) {
  latest = message;
  const { view, controls } = message;
  drawStatus(view, controls);
  drawEnrolment(view);
  offerCorrections(document.querySelector("footer"), controls ? view.meeting : null);
  followMeeting(view);
  followRecords(view, controls);
  drawEveryone();
  draw(true);
}

function tapped(event) {
  const { meeting } = latest.view;
  const speaker = event.target.closest(".person:enabled")?.dataset.speaker;
  const entry = meeting?.roster.find((each) => each.speaker === speaker);
  if (entry) openSpeaker(meeting, entry);
}

// A wall screen is never touched, and would go to sleep. Browsers that refuse still show the page.
function stayAwake() {
  if (!document.hidden) navigator.wakeLock?.request("screen").catch(() => {});
}

for (const start of [startDialogs, startControls, startPause, startCorrections, startRecords, startEnrolment]) start();
for (const part of [document.querySelector("main"), $("all")]) part.addEventListener("click", tapped);
$("more").onclick = () => {
  open("everyone");
  drawEveryone();
};
follow(show);
setInterval(draw, TICK_MS);
addEventListener("resize", () => show(latest));
stayAwake();
document.addEventListener("visibilitychange", stayAwake);
