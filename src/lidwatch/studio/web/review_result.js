// One result of a review. Until it is opened, only the server's tally of it is known.

import { LabelEditor, originOf } from "./label_editor.js";
import { Seconds } from "./player.js";
import { ask } from "./server.js";
import { Signals } from "./signals.js";

const UNKNOWN_RANK = 2; // an event without a confidence comes after all that have one

export class ReviewResult {
  editor = null;
  /** The origins of the events that were left for later. */
  skipped = new Set();
  #opened = null;
  #tally;
  #path;

  constructor({ key, name, problem, tally }) {
    [this.name, this.problem, this.#tally] = [name, problem, tally];
    this.#path = `results/${key}`;
  }

  get labelsPath() {
    return `${this.#path}/labels`;
  }

  /** Gives `{signals, eyes, pictures, spanS, notes}`. A lasting failure becomes its `problem`. */
  open(outbox, history) {
    this.#opened ??= this.#fetch(outbox, history).catch((error) => {
      this.close();
      if (!error.mayPass) this.problem = error.message;
      throw error;
    });
    return this.#opened;
  }

  /** Let go of all but the labels. */
  close() {
    this.#opened = null;
  }

  /** How many events of a kind, or of all for "", are decided and how many are waiting. */
  progress(kind) {
    const sum = (name) => this.#tallies(kind).reduce((total, own) => total + own[name], 0);
    return { decided: sum("decided"), waiting: sum("waiting") };
  }

  /** The least certain event that is waiting, other than `passed`. It must have been opened. */
  next(kind, passed) {
    let [next, least] = [null, Infinity];
    for (const event of this.editor.events) {
      if (event.status !== "undecided" || (kind && event.kind !== kind)) continue;
      const rank = this.#rankOf(event);
      if (rank < least && event !== passed && !this.skipped.has(originOf(event)))
        [next, least] = [event, rank];
    }
    return next;
  }

  /** That event's confidence, or Infinity if there is no such event. */
  leastRank(kind, passed) {
    if (this.problem) return Infinity;
    if (this.editor && (this.skipped.size || this.editor.events.includes(passed))) {
      const next = this.next(kind, passed);
      return next ? this.#rankOf(next) : Infinity;
    }
    const waiting = this.#tallies(kind).filter((own) => own.waiting);
    return Math.min(...waiting.map((own) => own.least ?? UNKNOWN_RANK));
  }

  #rankOf(event) {
    return this.editor.confidenceOf(event) ?? UNKNOWN_RANK;
  }

  #tallies(kind) {
    if (this.problem) return [];
    return kind ? [this.#tally[kind] ?? []].flat() : Object.values(this.#tally);
  }

  #count() {
    this.#tally = {};
    for (const event of this.editor.events) {
      const own = (this.#tally[event.kind] ??= { decided: 0, waiting: 0, least: UNKNOWN_RANK });
      own[event.status === "undecided" ? "waiting" : "decided"]++;
      if (event.status === "undecided") own.least = Math.min(own.least, this.#rankOf(event));
    }
  }

  async #fetch(outbox, history) {
    const [found, shared] = await Promise.all([
      ask(`${this.#path}/signals`),
      this.editor ? null : outbox.open(this.labelsPath),
    ]);
    if (!this.editor) {
      this.editor = new LabelEditor(shared, history, this.name);
      this.editor.addEventListener("change", () => this.#count());
    }
    this.editor.takeFound(found.found);
    const [signals, eyes] = [new Signals(found.signals), new Signals(found.eyes)];
    const pictures = picturesOrTimes(`${this.#path}/pictures`, signals);
    return { signals, eyes, pictures, spanS: found.span_s, notes: found.notes };
  }
}

/** Without a video, the traces' times stand in for the frames, and each says why. */
function picturesOrTimes(path, signals) {
  const seconds = new Seconds(path);
  let why = null;
  return {
    async get(second) {
      try {
        if (!why) return await seconds.get(second);
      } catch (error) {
        if (error.mayPass) throw error;
        why = error.message;
      }
      const timesS = signals.timeS.subarray(signals.rowAt(second), signals.rowAt(second + 1));
      return Array.from(timesS, (time_s) => ({ time_s, why }));
    },
  };
}
