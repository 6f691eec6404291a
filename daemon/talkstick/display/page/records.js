// The list of meetings, and one meeting's record: to download, correct or delete.

import { offerMerge, openSpeaker, openStretch } from "./corrections.js";
import { attempt, showError, onSubmit, open } from "./dialogs.js";
import { $, repeat, setText } from "./dom.js";
import { dayAndTime, duration, sides } from "./figures.js";
import { command, download, meetings, review } from "./link.js";
import { drawSpeakerRow } from "./speakers.js";

const PAGE_LENGTH = 30;

let listed = PAGE_LENGTH;
let shown = null; // The id of the record that is open.

const speakers = (count) => `${count} speaker${count === 1 ? "" : "s"}`;

function list() {
  attempt("records", meetings(listed + 1), { then: ({ meetings: all, problems }) => {
    repeat($("meetings"), "meeting", all.slice(0, listed), (button, summary) => {
      const facts = [duration(summary.seconds), speakers(summary.speakers), ...(summary.ended ? [] : ["in progress"])];
      setText(button.firstElementChild, dayAndTime(summary.started));
      setText(button.lastElementChild, facts.join(" · "));
      button.onclick = () => openRecord(summary.meeting);
    });
    $("none").hidden = all.length > 0;
    $("older").hidden = all.length <= listed;
    if (problems.length) showError("records", "Some records may be missing. Tell whoever looks after this room.");
  } });
}

function load(id) {
  if (id !== shown || !$("record").open) return;
  attempt("record", review(id), { then: (record) => {
    const subject = { id, roster: record.roster, ended: record.ended, refresh: () => load(id) };
    const facts = [dayAndTime(record.started), duration(record.seconds), sides(record.roster)];
    setText($("facts"), facts.filter(Boolean).join(" · "));
    repeat($("attendees"), "entry", record.roster, (row, entry) => {
      drawSpeakerRow(row, entry);
      row.onclick = () => openSpeaker(subject, entry);
    });
    offerMerge($("record").querySelector(".namesake"), subject);
    $("stretch").onclick = () => openStretch(subject);
    $("delete").hidden = !record.ended;
    $("record").classList.add("loaded");
  } });
}

export function openRecord(id, title = "The meeting’s record") {
  shown = id;
  setText($("record-title"), title);
  $("record").classList.remove("loaded");
  open("record");
  load(id);
}

export function startRecords() {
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
  $("record").addEventListener("close", () => $("records").open && list());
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
