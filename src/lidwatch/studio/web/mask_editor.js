// The mask on the frame in view, and what is stored of every frame.

import { clock, hint } from "./dom.js";
import { History } from "./history.js";
import { isSame } from "./outbox.js";
import { nearestInTime } from "./player.js";
import { ask, pause } from "./server.js";

const PREFIT_AFTER_MS = 80; // frames that are only passed through get none
const NO_WORK = { saved: null, draft: null };

const byTime = (frames) => new Map(frames.map((frame) => [frame.time_s, frame]));

/**
 * Sends "change" after anything, "arrive" when a frame gets its mask, "faceless" if it gets none.
 *
 * A step of a frame's history is `{mask, work, source}`: what is shown, what is stored, and where a
 * mask that is not stored came from. So saving and removing are undone as any edit is.
 */
export class MaskEditor extends EventTarget {
  /** The frame being edited, or null while the video plays or the other view is open. */
  timeS = null;
  mask = null;
  history = new History({ mask: null, work: NO_WORK, source: "" });
  #histories = new Map();
  #shared;

  constructor(rig, shared) {
    super();
    [this.rig, this.#shared] = [rig, shared];
    shared.addEventListener("change", () => this.#update());
    this.#update();
  }

  /** The mask as it was before the gesture that is under way. */
  get settled() {
    return this.history.now.mask;
  }

  /** "unsent", "draft", "saved", or "" if nothing is stored of that frame. */
  stateOf(timeS) {
    if (this.#shared.waiting.some((own) => own.change.time_s === timeS)) return "unsent";
    return this.drafts.has(timeS) ? "draft" : this.saved.has(timeS) ? "saved" : "";
  }

  /** Edit a frame. It starts as it was left, else as `tracked` by the model, else pre-fitted. */
  open(timeS, tracked) {
    this.timeS = timeS;
    const mask = tracked ? this.rig.fromStored(tracked) : null;
    const fresh = { mask, work: NO_WORK, source: tracked ? "The model's fit" : "Fitting…" };
    this.history = this.#histories.get(timeS) ?? this.#storedHistory() ?? new History(fresh);
    this.#catchUp();
    this.mask = this.settled;
    if (this.mask) this.#tell("arrive");
    else if (timeS !== null) this.#start();
    this.#tell();
  }

  /** Show a mask in the middle of a gesture. */
  adjust(mask) {
    if (this.timeS === null) return;
    this.mask = mask;
    this.#tell();
  }

  /** End a gesture: it can be undone, and is kept as a draft. */
  commit(mask = this.mask) {
    if (this.timeS === null || isSame(mask, this.settled)) return;
    const [{ saved }, draft] = [this.history.now.work, this.rig.toStored(mask, this.timeS)];
    this.#step(mask, { saved, draft: isSame(draft, saved) ? null : draft });
  }

  /** Undo (-1) or redo (1). */
  travel(direction) {
    if (this.history.go(direction)) this.#store();
  }

  async prefit() {
    const history = this.history;
    const found = this.timeS !== null && (await this.#askPrefit());
    if (history !== this.history) return;
    if (found) this.commit(found);
    else if (found === null) hint("No face was found. Click the eyes (E) to place the mask.");
  }

  /** The mask of the nearest other saved frame, if there is one. */
  nearest() {
    const others = [...this.saved.values()].filter((frame) => frame.time_s !== this.timeS);
    return others.length ? this.rig.fromStored(nearestInTime(others, this.timeS)) : null;
  }

  /** Gives false if there is nothing to save. */
  save() {
    if (!this.mask) return false;
    const work = { saved: this.rig.toStored(this.mask, this.timeS), draft: null };
    if (!isSame(work, this.history.now.work)) this.#step(this.mask, work);
    return true;
  }

  /** Forget the frame. Its mask stays in view. */
  remove() {
    if (!isSame(this.#work, NO_WORK)) this.#step(this.mask, NO_WORK);
  }

  get #work() {
    const [saved, draft] = [this.saved, this.drafts].map((own) => own.get(this.timeS) ?? null);
    return { saved, draft };
  }

  #step(mask, work) {
    this.history.push({ mask, work, source: "Removed" });
    this.#store();
  }

  #store() {
    const { mask, work } = this.history.now;
    this.mask = mask;
    this.#histories.set(this.timeS, this.history);
    const change = { time_s: this.timeS, before: this.#work, after: work };
    this.#shared.put(`the frame at ${clock(this.timeS)}`, change);
  }

  /** What is stored, with the changes that are on their way. */
  #update() {
    const { stored, waiting } = this.#shared;
    [this.saved, this.drafts] = [byTime(stored.frames), byTime(stored.drafts)];
    for (const { time_s, after } of waiting.map((own) => own.change)) {
      for (const [frames, frame] of [
        [this.saved, after.saved],
        [this.drafts, after.draft],
      ]) {
        if (frame) frames.set(time_s, frame);
        else frames.delete(time_s);
      }
    }
    if (this.#catchUp()) this.#tell("arrive");
    this.#tell();
  }

  /** Show what another tab did to this frame, as one more step. Gives true if it did anything. */
  #catchUp() {
    const work = this.#work;
    if (isSame(work, this.history.now.work)) return false;
    this.mask = isSame(work, NO_WORK) ? this.settled : this.#maskOf(work);
    this.history.push({ mask: this.mask, work, source: "Removed" });
    return true;
  }

  #maskOf({ saved, draft }) {
    const mask = this.rig.fromStored(draft ?? saved);
    return saved && draft ? { ...mask, undragged: this.rig.fromStored(saved).nudges } : mask;
  }

  /** The saved mask and then the draft, so that undoing a draft gives back what was saved. */
  #storedHistory() {
    const { saved, draft } = this.#work;
    if (!saved && !draft) return null;
    const work = { saved, draft: saved ? null : draft };
    return new History({ mask: this.#maskOf(work), work, source: "" });
  }

  async #start() {
    const history = this.history;
    const isStillEmpty = () => history === this.history && !history.has(-1) && !history.has(1);
    await pause(PREFIT_AFTER_MS);
    const found = isStillEmpty() && (await this.#askPrefit());
    if (!isStillEmpty()) return;
    this.mask = found || this.nearest();
    const without = found === null ? "No face found" : "No pre-fit";
    const copied = this.mask ? ": copied from the nearest frame" : "";
    const source = found ? "Pre-fitted" : without + copied;
    this.history = new History({ mask: this.mask, work: NO_WORK, source });
    this.#tell(this.mask ? "arrive" : "faceless");
    this.#tell();
  }

  /** The mask, null if there is no face, or undefined if the pre-fit cannot run. */
  async #askPrefit() {
    const found = await ask(`prefit?time_s=${this.timeS}`).catch((error) => hint(error.message));
    return found && this.rig.fromStored(found);
  }

  #tell(what = "change") {
    this.dispatchEvent(new Event(what));
  }
}
