// The page of `lidwatch studio`, with its two views.

import { $, showStatus } from "./dom.js";
import { EventView } from "./event_view.js";
import { LabelEditor } from "./label_editor.js";
import { MaskView } from "./mask_view.js";
import { Outbox } from "./outbox.js";
import { Page } from "./page.js";
import { Seconds } from "./player.js";
import { ask, pause, RETRY_MS, watchJob } from "./server.js";
import { Signals } from "./signals.js";

const outbox = new Outbox(["frames", "labels"]);
const [opening, frames, labels] = await Promise.all([
  ask("opening"),
  outbox.open("frames"),
  outbox.open("labels"),
]).catch((error) => {
  showStatus("storing", error.message, true);
  throw error;
});
const page = new Page(outbox, { m: () => openView("mask"), l: () => openView("events") });
const { player } = page;
const views = { mask: new MaskView(opening, frames, page), events: new EventView(page) };
const editor = new LabelEditor(labels, views.events.history);

function openView(name) {
  history.replaceState(null, "", `#${name}`);
  for (const own in views) $(`tab-${own}`).ariaPressed = own === name;
  page.openView(name, views[name]);
}

async function awaitSignals() {
  const show = (progress) =>
    showStatus("analysis", `Finding signals, events and frames to suggest${progress}`);
  for (;;) {
    const state = await watchJob("analysis", show);
    if (state.status === "failed")
      return showStatus("analysis", `No signals. ${state.error}`, true);
    const answers = await Promise.all([ask("signals"), ask("suggestions")]).catch(() => null);
    if (answers) return takeSignals(...answers);
    await pause(RETRY_MS); // the studio was stopped just then
  }
}

async function takeSignals(found, suggestions) {
  page.signals.take(new Signals(found.signals));
  player.setSpan(found.span_s);
  views.events.setEyes(new Signals(found.eyes));
  editor.takeFound(found.found);
  showStatus("analysis", found.notes.join(" "));
  views.mask.takeSuggestions(suggestions);
  await labels.refresh();
  if (page.view === views.events && !player.wasMoved) views.events.setOpen(true);
}

views.events.setEditor(editor);
player.open(opening.span_s, new Seconds("pictures"));
player.seek(0);
player.wasMoved = false;
openView(location.hash === "#events" ? "events" : "mask");
awaitSignals();
