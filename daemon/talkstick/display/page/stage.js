// The large part of the screen: who has the floor, as the daemon says, or why nobody is shown.

import { $, fitText, setAttribute, pixels, repeat, setText } from "./dom.js";
import { UNKNOWN, drawSpeaker, isUnplaced } from "./speakers.js";
import { STATUS, heardMeeting } from "./status.js";

const HANGOVER_MS = 1200; // A voice still counts as heard for this long, so that pauses for breath do not blink.
const UNKNOWN_MS = 1000; // Most voices have a speaker by then, so "Someone" is not shown sooner.
const WRAPPING_GAIN = 1.35; // A name takes a second line only if that makes it this much larger.

const heard = new Map(); // speaker -> when they were last speaking
const joined = new Map(); // speaker -> when they were last speaking over the one who has the floor
let meetingId = null;
let unknownSince = null;
const fitted = { below: "", headline: "" };

function note(times, speakers, exists, now) {
  for (const speaker of speakers) times.set(speaker, now);
  for (const [speaker, time] of times) if (now - time > HANGOVER_MS || !exists(speaker)) times.delete(speaker);
}

function track(meeting, now) {
  const same = meeting?.id === meetingId;
  meetingId = meeting?.id;
  if (!same) for (const times of [heard, joined]) times.clear();
  unknownSince = meeting?.speakers.includes(UNKNOWN) ? (unknownSince ?? now) : null;
  if (!meeting) return;
  const { floor, roster } = meeting;
  const speakers = meeting.speakers.filter((speaker) => speaker !== UNKNOWN || now - unknownSince >= UNKNOWN_MS);
  const exists = (speaker) => speaker === UNKNOWN || roster.some((entry) => entry.speaker === speaker);
  note(heard, speakers, exists, now);
  note(joined, speakers.includes(floor) ? speakers : [], (speaker) => floor && speaker !== floor && exists(speaker), now);
}

function drawMessage({ status, captions }, meeting) {
  let [, sign, headline, detail] = STATUS[status];
  if (status === "ok" && captions) detail = "The meeting starts when someone speaks. Its words are written down; no sound is kept.";
  if (meeting && (status === "ok" || heard.size)) {
    [sign, headline, detail] = [STATUS.ok[1], heard.size ? "Someone is speaking" : "Nobody is speaking", ""];
  }
  setAttribute($("sign").firstChild, "d", sign);
  $("now").removeAttribute("data-speaker");
  $("now").querySelector(".remote").hidden = true;
  setText($("headline"), headline);
  setText($("detail"), detail);
}

/** Draw the stage, and return who is being heard. */
export function drawStage(view, controls, now) {
  const meeting = heardMeeting(view);
  track(meeting, now);
  const entry = (speaker) => meeting.roster.find((e) => e.speaker === speaker) ?? { speaker, name: null };
  const tappable = (speaker) => controls && meeting?.roster.some((e) => e.speaker === speaker);
  const floor = meeting?.floor;

  if (floor) {
    drawSpeaker($("now"), entry(floor));
    setAttribute($("stage"), "data-colour", $("now").dataset.colour);
    setText($("detail"), joined.size ? "together with" : "");
  } else drawMessage(view, meeting);
  const bright = heard.has(floor) && !isUnplaced(meeting.speakers, floor);
  setAttribute($("stage"), "class", floor ? (bright ? "speaker" : "speaker faded") : "message");
  $("now").disabled = !tappable(floor);
  repeat($("also"), "chip", [...joined.keys()], (chip, speaker) => {
    drawSpeaker(chip, entry(speaker));
    chip.disabled = !tappable(speaker);
  });

  const below = $("below");
  const key = `${below.innerText} ${below.clientWidth} ${innerWidth} ${innerHeight}`;
  if (key !== fitted.below) fitText(below, () => below.offsetHeight <= Number.parseFloat(getComputedStyle(below).minHeight) + 1);
  fitted.below = key;
  return new Set(heard.keys());
}

/** Make the name as large as its room allows, on several lines if need be. A word is broken only as a last resort. */
export function fitHeadline() {
  const [spot, now, headline] = [$("spot"), $("now"), $("headline")];
  const key = `${now.innerText} ${spot.clientWidth} ${spot.clientHeight}`;
  if (key === fitted.headline) return;
  fitted.headline = key;
  const fits = () => now.offsetHeight <= spot.clientHeight && headline.scrollWidth <= headline.clientWidth;
  const attempt = (style) => {
    spot.className = style;
    return fitText(now, fits) ?? 0;
  };
  const line = attempt("line");
  if (WRAPPING_GAIN * line >= pixels(now, "--most") || attempt("wrapped") > WRAPPING_GAIN * line) return;
  attempt(line ? "line" : "tight");
}
