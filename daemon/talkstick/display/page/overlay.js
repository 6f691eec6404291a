// `?view=overlay`: the speaker's name and any caption, to be laid over a video.

import { drawPassages } from "./captions.js";
import { $ } from "./dom.js";
import { follow } from "./link.js";
import { isUnplaced } from "./speakers.js";
import { heardMeeting } from "./status.js";

const CAPTION_SECONDS = 5; // How long a finished line stays.
const CAPTION_LINES = 2;
const PASSAGES = 2;

let latest = { status: "connecting", meeting: null };

/** Words come later than the floor moves, so they keep their own speaker's name, and the new name goes below. */
function passagesOf({ passages, floor, roster, speakers, at }) {
  const fresh = ({ end, final }) => !final || at - end < CAPTION_SECONDS;
  const shown = passages
    .map((passage) => ({ ...passage, lines: passage.lines.filter(fresh) }))
    .filter(({ lines }) => lines.length)
    .slice(-PASSAGES);
  if (!floor || isUnplaced(speakers, floor) || shown.some(({ speaker }) => speaker === floor)) return shown;
  const name = roster.find(({ speaker }) => speaker === floor)?.name ?? null;
  return [...shown.slice(1 - PASSAGES), { speaker: floor, name, lines: [] }];
}

function draw() {
  const meeting = heardMeeting(latest);
  drawPassages($("passages"), meeting ? passagesOf(meeting) : [], CAPTION_LINES);
  $("locked").hidden = latest.status !== "locked";
}

follow(({ view }) => {
  latest = view;
  draw();
});
addEventListener("resize", draw);
