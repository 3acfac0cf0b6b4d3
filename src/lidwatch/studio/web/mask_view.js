// The first view: the paper's five steps, then training and its preview.

import { $, hint, showStatus } from "./dom.js";
import { Filmstrip } from "./filmstrip.js";
import { MaskEditor } from "./mask_editor.js";
import { MaskTool } from "./mask_tool.js";
import { isSame } from "./outbox.js";
import { Rig } from "./rig.js";
import { ask, watchJob } from "./server.js";
import { addSliders } from "./sliders.js";

const KEY_STEP = 0.05;
const MARKS = { saved: "#1d7a49", draft: "#d98a10", unsent: "#d98a10", "": "#9aa5b1" };

export class MaskView {
  #isOpen = false;
  #isTraining = false;
  #usualFace = null;
  #opened = {};
  #hasModel;
  #editor;
  #strip;
  #page;

  constructor(opening, frames, page) {
    const { player, viewer } = (this.#page = page);
    const editor = (this.#editor = new MaskEditor(new Rig(opening.rig), frames));
    const strip = (this.#strip = new Filmstrip(editor, player));
    const { eyes, jaw } = addSliders(editor, player);
    this.#hasModel = opening.has_model;
    this.tool = new MaskTool(editor, viewer, player);
    this.lanes = {
      names: ["Frames"],
      draw: (pen) => this.#drawMarks(pen),
      marks: () => this.#marks(),
    };
    this.keys = {
      a: () => editor.prefit(),
      c: () => editor.commit(editor.nearest() ?? editor.mask),
      e: () => editor.timeS !== null && this.tool.askForEyes(!this.tool.isAskingForEyes),
      escape: () => this.tool.askForEyes(false),
      "[": () => eyes.moveBy(-KEY_STEP),
      "]": () => eyes.moveBy(KEY_STEP),
      ",": () => jaw.moveBy(-KEY_STEP),
      ".": () => jaw.moveBy(KEY_STEP),
      h: () => this.#hide(true),
      unnudge: () => editor.commit({ ...editor.mask, nudges: editor.mask.undragged }),
      f: () => this.#showFace(),
      s: () => editor.save(),
      "ctrl+s": () => editor.save(),
      enter: () => editor.save() && this.#goToUnsaved(editor.timeS),
      delete: () => editor.remove(),
      n: () => strip.go(1),
      p: () => strip.go(-1),
      more: () => strip.suggestMore(),
      t: () => this.#train(),
      v: () => this.#hasModel && player.setPreview(!player.isPreviewing),
      "ctrl+z": () => editor.travel(-1),
      "ctrl+y": () => editor.travel(1),
    };
    addEventListener("keyup", () => this.#hide(false));
    $("preview").addEventListener("change", this.keys.v);
    player.addEventListener("frame", () => this.#follow());
    editor.addEventListener("change", () => this.#show());
    editor.addEventListener("faceless", () => this.tool.askForEyes(true));
    editor.addEventListener("arrive", () => viewer.follow(editor.rig.project(editor.mask)));
  }

  setOpen(isOpen) {
    this.#isOpen = isOpen;
    if (!isOpen && this.#page.player.isPreviewing) this.#page.player.setPreview(false);
    this.#follow();
    this.#show();
  }

  takeSuggestions(suggestions) {
    this.#strip.suggest(suggestions);
    const [x, y, side] = suggestions[0].face_px;
    if (side) this.#usualFace = [-0.5, 0.5].map((half) => [x + half * side, y + half * side]);
    const isUntouched =
      this.#isOpen && !this.#page.player.wasMoved && !this.#editor.history.has(-1);
    if (isUntouched && !this.tool.isAskingForEyes) this.#goToUnsaved(null);
  }

  #showFace() {
    const { mask, rig } = this.#editor;
    const face = mask ? rig.project(mask) : this.#usualFace;
    if (face) this.#page.viewer.showFace(face);
  }

  #follow() {
    const { frame, isPlaying } = this.#page.player;
    if (isPlaying && frame?.tracked) this.#page.viewer.follow(frame.tracked.vertices_px);
    const isEditing = this.#isOpen && frame && !isPlaying;
    const [timeS, tracked] = isEditing ? [frame.time_s, frame.tracked] : [null];
    if (timeS !== this.#opened.timeS || tracked !== this.#opened.tracked) {
      this.#opened = { timeS, tracked };
      this.tool.askForEyes(false);
      this.#editor.open(timeS, tracked);
    } else this.#show();
  }

  #goToUnsaved(fromS) {
    if (this.#strip.go(1, (timeS) => !this.#editor.saved.has(timeS), fromS)) return;
    hint("Every listed frame is saved. Train and preview (T), or find more frames.");
  }

  #hide(isHidden) {
    this.tool.isHidden = isHidden;
    this.#page.viewer.redraw();
  }

  async #train() {
    const { player, outbox } = this.#page;
    const { saved, drafts } = this.#editor;
    if (this.#isTraining || !saved.size) return;
    this.#isTraining = true;
    this.#show();
    const show = (progress) => showStatus("training", `Training${progress}`);
    show("…");
    await outbox.emptied();
    const left = drafts.size ? `, without ${drafts.size} draft(s)` : "";
    const done = `Trained on ${saved.size} frame(s)${left}`;
    const state = await ask("training", "POST").then(
      () => watchJob("training", show),
      (error) => ({ error: error.message }),
    );
    const isDone = state.status === "done";
    showStatus("training", isDone ? done : state.error || "Training was cut short.", !isDone);
    this.#isTraining = false;
    this.#hasModel ||= isDone;
    this.#show();
    if (!isDone || !this.#isOpen) return;
    hint(
      state.warnings.join(" ") || "Where the mask slips: pause, mend it, save, and train again.",
    );
    player.setPreview(true);
    player.play(player.timeS < player.endS - 2 ? player.timeS : player.startS);
  }

  #show() {
    if (!this.#isOpen) return;
    const { player, viewer, timeline } = this.#page;
    const { mask, history, saved, timeS } = this.#editor;
    const state = this.#editor.stateOf(timeS);
    const enabled = {
      save: mask,
      "save-next": mask,
      unnudge: mask && !isSame(mask.nudges, mask.undragged),
      remove: state,
      copy: timeS !== null && saved.size > Number(saved.has(timeS)),
      train: saved.size && !this.#isTraining,
      preview: this.#hasModel,
      undo: history.has(-1),
      redo: history.has(1),
    };
    for (const [id, isEnabled] of Object.entries(enabled)) $(id).disabled = !isEnabled;
    $("preview").checked = player.isPreviewing;
    $("model-command").hidden = !this.#hasModel;
    Object.assign($("frame-state"), { className: state, textContent: this.#describe(state) });
    viewer.redraw();
    timeline.redraw();
  }

  #describe(state) {
    const { player } = this.#page;
    if (!player.frame) return "Loading…";
    const { history, timeS, mask } = this.#editor;
    const { source } = history.now;
    const own = {
      saved: "Saved",
      unsent: "Saving…",
      draft: "Draft. Save it to train on it",
      "": mask ? `${source}. Save it to train on it` : source,
    };
    const isLost = player.isPreviewing && !player.frame.tracked;
    const parts = [isLost && "The model has lost the face", timeS !== null && own[state]];
    return parts.filter(Boolean).join(". ");
  }

  #marks() {
    return this.#strip.frames.map(({ time_s }) => [time_s, MARKS[this.#editor.stateOf(time_s)]]);
  }

  #drawMarks(pen) {
    const { timeline } = this.#page;
    const [top, height] = timeline.lane(0);
    for (const [timeS, colour] of this.#marks()) {
      pen.fillStyle = colour;
      pen.beginPath();
      pen.arc(timeline.x(timeS), top + height / 2, 5, 0, 2 * Math.PI);
      pen.fill();
    }
  }
}
