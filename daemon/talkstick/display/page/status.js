// What is being listened to: the header, and the banner for a voice sample.

import { $, setAttribute, setText } from "./dom.js";

const MICROPHONE = "M9 6a3 3 0 0 1 6 0v5a3 3 0 0 1-6 0ZM5.5 11a6.5 6.5 0 0 0 13 0M12 17.5V21";
const CROSSED = `${MICROPHONE}M4 3l16 18`;
const BARS = "M6.5 5h3v14h-3ZM14.5 5h3v14h-3Z";
const WARNING = "M12 3.5 22 20.5H2ZM12 10v4.5M12 17.5v.1";
const LOCK = "M5.5 11h13v9.5h-13ZM8 11V7.5a4 4 0 0 1 8 0V11";

// For each status: the header's word, then the stage's sign, headline and advice.
export const STATUS = {
  connecting: ["Connecting", "", "", ""],
  ok: ["Listening", MICROPHONE, "Ready when you are", "The meeting starts when someone speaks. No sound is kept."],
  paused: ["Paused", BARS, "Paused", "Nobody is being listened to."],
  missing: ["No microphone", CROSSED, "No microphone", "Check that it is plugged in. Listening resumes by itself."],
  stalled: ["No microphone", CROSSED, "Microphone not responding", "Listening resumes by itself when sound returns."],
  // A noise gate gives this too, so the room must not take it for a promise that nobody listens.
  silent: ["Listening, no sound", CROSSED, "No sound", "The microphone is open but gives no sound. Is it muted?"],
  stopping: ["Stopping", WARNING, "Talkstick is stopping", "This screen goes on when it is back."],
  nofeed: ["No feed", WARNING, "No feed", "This screen cannot tell whether the room is being listened to. Reconnecting…"],
  locked: ["Locked", LOCK, "This screen needs its link", "Ask whoever looks after this room for the link or its QR code."],
};

/** Whether an input in this state is being listened to. */
export const isOpen = (audio) => audio === "ok" || audio === "silent";

/** The meeting, if someone can be heard in it. The call goes on while the room's microphone is muted or missing. */
export const heardMeeting = ({ status, call, meeting }) => (status === "ok" || isOpen(call) ? meeting : null);

/** Whether the view tells what the room is doing. */
export const hasFeed = ({ status }) => !["connecting", "nofeed", "locked", "stopping"].includes(status);

export function drawStatus({ status, room, call, sample, captions }, controls) {
  setAttribute(document.body, "data-status", status);
  const both = status === "ok" && isOpen(call);
  setText($("status"), both ? "Listening to the room and the call" : STATUS[status][0]);
  if (room) setText($("room"), room);

  $("call").hidden = both || !call || call === "paused";
  $("call").classList.toggle("lost", !isOpen(call));
  setText($("call"), isOpen(call) ? "Listening to the call" : "The call cannot be heard");

  $("writing").hidden = !captions;
  setText($("writing"), status === "paused" ? "Captions are on" : "Words are written down");

  $("sample").hidden = !sample;
  $("stop").hidden = !controls;
  setText($("sampled"), sample?.name ?? "");
  setText($("left"), sample ? `${Math.ceil(sample.left_seconds)} s` : "");
}
