// The row of controls, and End meeting.

import { attempt, onSubmit, open } from "./dialogs.js";
import { $ } from "./dom.js";
import { command } from "./link.js";
import { openRecord } from "./records.js";
import { hasFeed } from "./status.js";

let meeting = null; // The one in progress.
let ending = null; // The id that "End the meeting?" asks about.

export function startControls() {
  $("end").onclick = () => {
    ending = meeting.id;
    open("ending");
  };
  onSubmit("ending", () => {
    const [id, hasRecord] = [ending, meeting?.roster.length > 0];
    const then = () => {
      $("ending").close();
      if (hasRecord) openRecord(id, "The meeting is over");
    };
    attempt("ending", command({ command: "meeting.end", meeting: id }), { then, lost: "The meeting was not ended." });
  });
}

export function drawControls(view, controls) {
  if (hasFeed(view)) meeting = view.meeting;
  if (ending !== meeting?.id && $("ending").ariaBusy !== "true") $("ending").close();
  $("controls").hidden = !controls;
  $("end").disabled = !view.meeting;
}
