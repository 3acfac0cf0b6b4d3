// One recording's events and what was decided about each. Every change is saved at once.

import { clock, hint } from "./dom.js";
import { spoken } from "./event_lanes.js";
import { isSame } from "./outbox.js";

const placeOf = ({ kind, start_s, end_s }) => ({ kind, start_s, end_s });

/** What a proposal is known by, however it was moved since. */
export const originOf = (event) => Object.values(placeOf(event.found_as ?? event)).join();

/** Sends "change". An event is never altered, only replaced. */
export class LabelEditor extends EventTarget {
  selected = null;
  #confidences = new Map();
  #gesture = null;
  #shared;
  #history;
  #name;

  /** Each step of `history` is `{editor, before, after}`. `name` tells recordings apart. */
  constructor(shared, history, name = "") {
    super();
    [this.#shared, this.#history, this.#name] = [shared, history, name && ` in ${name}`];
    shared.addEventListener("change", () => this.#update());
    this.#update();
  }

  get events() {
    return this.labels.events;
  }

  /** The part in which an event without a label is false, or null. */
  get reviewedS() {
    return this.#shared.stored.reviewed_s;
  }

  get isAdjusting() {
    return this.#gesture !== null;
  }

  /** Each proposal's kind, start, end and confidence, which may be null. */
  takeFound(found) {
    this.#confidences = new Map(found.map((own) => [own.slice(0, 3).join(), own[3]]));
    this.#tell();
  }

  refresh() {
    this.#shared.refresh();
  }

  confidenceOf(event) {
    return this.#confidences.get(originOf(event)) ?? null;
  }

  /** Set `person` or `watched_s`. */
  set(field, after) {
    const about = field === "person" ? "the person" : "what was watched";
    this.#shared.put(about + this.#name, { field, before: this.labels[field], after });
  }

  select(event) {
    this.selected = event;
    this.#tell();
  }

  /** Show an event changed, or a new one in place of null, in the middle of a gesture. */
  adjust(before, changes) {
    const after = { ...before, status: "confirmed", ...changes, found_as: null };
    const isFound =
      before && (before.status === "undecided" || this.#confidences.has(originOf(before)));
    const origin = before?.found_as ?? (isFound ? placeOf(before) : null);
    if (!isSame(origin, placeOf(after))) after.found_as = origin;
    [this.#gesture, this.selected] = [{ before, after }, after];
    this.#update();
  }

  /** End a gesture: it can be undone, and is saved. */
  commit() {
    if (!this.#gesture) return;
    const { before, after } = this.#gesture;
    this.#gesture = null;
    this.#update();
    const twin = !before && this.#twinOf(after);
    if (twin) hint(`This ${spoken(after.kind)} is listed already.`);
    if (twin || isSame(before, after)) return this.select(twin || this.selected);
    this.#history.push({ editor: this, before, after });
    this.replace(before, after);
  }

  change(event, changes) {
    this.adjust(event, changes);
    this.commit();
  }

  /** Save one event in place of another. Either may be null. */
  replace(before, after) {
    const { kind, start_s } = (before ?? after).found_as ?? before ?? after;
    this.selected = after;
    const about = `the ${spoken(kind)} at ${clock(start_s, 2)}${this.#name}`;
    this.#shared.put(about, { field: "events", before, after });
  }

  #twinOf({ kind, start_s, end_s }) {
    const middleS = (start_s + end_s) / 2;
    const isAround = (own) => own.start_s <= middleS && middleS <= own.end_s;
    const rivals = this.events.filter((own) => own.kind === kind && own.status !== "rejected");
    return kind !== "ignore" && rivals.find(isAround);
  }

  /** What is stored, with the changes that are on their way. */
  #update() {
    const labels = { ...this.#shared.stored.labels };
    const changes = this.#shared.waiting.map((own) => own.change);
    if (this.#gesture) changes.push({ field: "events", ...this.#gesture });
    for (const { field, before, after } of changes) {
      if (field !== "events") labels[field] = after;
      else {
        const others = labels.events.filter((own) => !isSame(own, before) && !isSame(own, after));
        labels.events = after ? [...others, after].sort((a, b) => a.start_s - b.start_s) : others;
      }
    }
    this.labels = labels;
    const { selected } = this;
    // If another tab changed the selected event, what it became is selected.
    this.selected &&=
      labels.events.find((own) => isSame(own, selected)) ??
      labels.events.find((own) => originOf(own) === originOf(selected)) ??
      null;
    this.#tell();
  }

  #tell() {
    this.dispatchEvent(new Event("change"));
  }
}
