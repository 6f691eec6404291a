// The roster. Each speaker has a row with their own lane of the timeline, so colour is never the only cue.
// Rows shrink no further than can be read. Those that then find no room are counted below the others.

import { $, fitText, largest, setAttribute, pixels, repeat, cloneTemplate, setText } from "./dom.js";
import { clock, duration, percent, sides } from "./figures.js";
import { colour, drawSpeakerRow } from "./speakers.js";

const MOST_ROWS = 20;
const TWO_COLUMNS_GAIN = 1.2; // Two columns halve the lanes, so their text must be this much larger.
const EXTRAPOLATION_SECONDS = 1.5; // How far the lanes scroll on without news; the daemon speaks every second.
const SHORTEST_WINDOW_SECONDS = 60; // The lanes of a young meeting widen from this.

const rows = new Map(); // speaker -> element
const lastHeard = new Map(); // speaker -> meeting time
let meeting = null;
let controls = false;
let heardAt = 0; // When the meeting's clock last moved, on the page's clock.
let edge = 0; // The meeting time at the lanes' right edge.
let layout = "";

/** The roster, with those who were heard last first. */
function byRecency() {
  const present = new Set(meeting.roster.map((entry) => entry.speaker));
  for (const speaker of lastHeard.keys()) if (!present.has(speaker)) lastHeard.delete(speaker);
  for (const { speaker, spans } of meeting.roster) {
    const heard = meeting.speakers.includes(speaker) ? meeting.at + 1 : spans.at(-1)?.[1];
    lastHeard.set(speaker, heard ?? lastHeard.get(speaker) ?? 0);
  }
  return [...meeting.roster].sort(
    (a, b) => lastHeard.get(b.speaker) - lastHeard.get(a.speaker) || b.seconds - a.seconds,
  );
}

/** Give these a row, in the roster's order. A row that stays is not moved, so a tap on it is not lost. */
function place(chosen, count) {
  const shown = meeting.roster.filter((entry) => chosen.includes(entry));
  for (const [speaker, row] of rows) {
    if (shown.some((entry) => entry.speaker === speaker)) continue;
    row.remove();
    rows.delete(speaker);
  }
  const height = Math.ceil(shown.length / count);
  repeat($("roster"), "column", Array.from({ length: count }, (_, number) => number), (column, number) => {
    shown.slice(number * height, (number + 1) * height).forEach((entry, index) => {
      if (!rows.has(entry.speaker)) rows.set(entry.speaker, cloneTemplate("row"));
      const [row, there] = [rows.get(entry.speaker), column.children[index + 1] ?? null];
      if (row !== there) column.insertBefore(row, there);
      drawSpeakerRow(row, entry);
    });
  });
  drawNotice();
}

function drawNotice() {
  const rest = meeting.roster.filter((entry) => !rows.has(entry.speaker));
  const share = percent(rest.reduce((sum, entry) => sum + entry.share, 0));
  $("more").hidden = !rest.length;
  setText($("more"), `${rest.length} more spoke earlier: ${share}`);
  $("hint").hidden = !controls || rest.length > 0 || meeting.roster.every((entry) => entry.name);
}

const fits = () => $("roster").scrollHeight <= $("roster").clientHeight + 1;

/** Find the columns and the size of text with which most rows fit. */
function arrange(recent) {
  const roster = $("roster");
  const unbroken = () =>
    [...roster.querySelectorAll(".row:not(.long) .who")].every(
      (who) => who.offsetHeight < 2 * Number.parseFloat(getComputedStyle(who).fontSize),
    );
  const attempt = (columns) => {
    place(recent, columns);
    return fitText(roster, () => fits() && unbroken()) ?? (fits() ? pixels(roster, "--least") : 0);
  };
  const columns = recent.length > 1 ? pixels(roster, "--columns") : 1;
  // An upright screen with height to spare has each lane below its name.
  roster.className = pixels(roster, "--stack") ? "stacked" : "";
  if (roster.className && attempt(1)) return;
  roster.className = "";
  const single = attempt(1);
  if (single && (columns === 1 || TWO_COLUMNS_GAIN * single > pixels(roster, "--most"))) return;
  if (columns > 1 && attempt(columns) > TWO_COLUMNS_GAIN * single) return;
  if (single) return attempt(1);
  largest(1, recent.length, (count) => {
    place(recent.slice(0, count), Math.min(count, columns));
    return fits();
  });
}

function lane(entry) {
  const spans = [...entry.spans];
  if (meeting.speakers.includes(entry.speaker)) spans.push([meeting.at, meeting.at + 2 * EXTRAPOLATION_SECONDS]);
  // Counted from now, since SVG's numbers are too coarse for the clock of a meeting that lasts for days.
  const x = (time) => (time - meeting.at).toFixed(2);
  return spans.map(([start, end]) => `M${x(start)} 0.18H${x(end)}V0.82H${x(start)}Z`).join("");
}

function drawSummary() {
  $("summary").hidden = !meeting.spread;
  setText($("spread"), meeting.spread ?? "");
  repeat($("shares"), "part", meeting.roster, (part, { speaker, share }) => {
    colour(part, speaker);
    part.style.flexGrow = share.toFixed(3);
  });
  setText($("sides"), sides(meeting.roster));
}

export function drawBoard(view, mayControl, now) {
  if (view.meeting?.id !== meeting?.id) {
    edge = 0;
    lastHeard.clear();
  }
  if (view.meeting?.at !== meeting?.at) heardAt = now;
  [meeting, controls] = [view.meeting, mayControl];
  $("board").hidden = !meeting?.roster.length;
  if (!$("board").hidden) return drawRows();
  rows.clear();
  $("roster").replaceChildren();
  layout = "";
}

function drawRows() {
  drawSummary();
  for (const entry of meeting.roster) if (rows.has(entry.speaker)) drawSpeakerRow(rows.get(entry.speaker), entry);
  drawNotice();
  const recent = byRecency();
  // Measuring is slow, so it is done only when something that takes room has changed.
  const state = () =>
    JSON.stringify([
      meeting.roster.map(({ speaker, name, remote, seconds }) => [speaker, name, remote, clock(seconds).length > 5]),
      $("now").matches(".long[data-speaker]"),
      [innerWidth, innerHeight, ...["main", "#below", "#captions", "footer"].map((part) => document.querySelector(part).offsetHeight)],
    ]);
  // In a crowd, whoever speaks takes the row of someone who has long been quiet. That seldom changes what fits.
  const due = recent.slice(0, rows.size);
  const swapped = state() === layout && due.some((entry) => !rows.has(entry.speaker));
  if (swapped) place(due, $("roster").children.length);
  if (state() !== layout || (swapped && !fits())) {
    arrange(recent.slice(0, MOST_ROWS));
    layout = state();
  }
  for (const entry of meeting.roster.filter(({ speaker }) => rows.has(speaker))) {
    const row = rows.get(entry.speaker);
    row.disabled = !controls;
    setAttribute(row.querySelector(".lane path"), "d", lane(entry));
  }
}

/** Move the lanes on, and point out who is speaking. */
export function scrollBoard(speaking, now) {
  if (meeting) edge = Math.max(edge, meeting.at + Math.min(EXTRAPOLATION_SECONDS, (now - heardAt) / 1000));
  setText($("elapsed"), !meeting ? "" : edge < 60 ? "just begun" : duration(edge));
  if (!meeting) return;
  const seconds = Math.min(meeting.window, Math.max(SHORTEST_WINDOW_SECONDS, edge));
  const box = `${(edge - meeting.at - seconds).toFixed(2)} 0 ${seconds.toFixed(2)} 1`;
  for (const [speaker, row] of rows) {
    setAttribute(row.querySelector(".lane"), "viewBox", box);
    setAttribute(row, "aria-current", speaking.has(speaker));
  }
  const oldest = seconds % 60 ? "start" : `${seconds / 60} min ago`;
  for (const label of $("roster").querySelectorAll(".oldest")) setText(label, oldest);
}
