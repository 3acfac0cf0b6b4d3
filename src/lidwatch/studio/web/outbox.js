// The stored documents, and the changes to them that are not on disk yet.
//
// A change has one thing as it was `before` and as it shall be `after`; changes.py says why. It is
// kept in the browser until the server has it, or until the user gives it up for another tab's.

import { $, element, showStatus } from "./dom.js";
import { ask, pause, RETRY_MS, WORKSPACE } from "./server.js";

const RELOAD_MS = 5000; // a tab that is only reloaded gets its own changes back
const TAB = crypto.randomUUID();

/** Whether two values would be the same as JSON. */
export function isSame(a, b) {
  if (a === b) return true;
  if (!a || !b || typeof a !== "object" || typeof b !== "object") return false;
  const names = Object.keys(a);
  return names.length === Object.keys(b).length && names.every((own) => isSame(a[own], b[own]));
}

/** One document. Sends "change" when it or its waiting changes do, and "status". */
class SharedDocument extends EventTarget {
  /** As the server last gave it. */
  stored = null;
  /** Each is `{about, change}`, where `about` names the thing in words. */
  waiting = [];
  /** Those have `cause` too, and `theirs` if that is another tab. */
  refused = [];
  trouble = "";
  #isStale = false;
  #sending = null;

  constructor(path) {
    super();
    this.path = path;
  }

  async load() {
    const stored = await ask(this.path);
    this.stored ??= stored; // a change's answer may have overtaken this one
    return this;
  }

  /** Fetch what other tabs did. */
  refresh() {
    this.#isStale = true;
    return this.#sendAll();
  }

  put(about, change) {
    const last = this.waiting.at(-1);
    // The first may have arrived already, so it must be sent again as it is.
    if (this.waiting.length > 1 && last.about === about && isSame(last.change.after, change.before))
      last.change = { ...change, before: last.change.before };
    else this.waiting.push({ about, change });
    this.#tell();
    this.#sendAll();
  }

  /** Send a refused change again, over what the other tab left, or else give it up. */
  settle(refusal, isInsisted) {
    const { about, change, theirs = change.before } = refusal;
    this.refused = this.refused.filter((own) => own !== refusal);
    if (isInsisted) this.put(about, { ...change, before: theirs });
    else this.#tell();
  }

  /** Take over what a closed tab left unsent. */
  inherit({ waiting, refused }) {
    this.waiting.push(...waiting);
    this.refused.push(...refused);
    this.#tell();
    this.#sendAll();
  }

  /** Gives a promise that all is sent and fetched. */
  #sendAll() {
    if (this.waiting.length || this.#isStale) this.#sending ??= this.#sendInTurn();
    return this.#sending;
  }

  async #sendInTurn() {
    while (this.waiting.length || this.#isStale) {
      if (this.waiting.length) await this.#sendFirst();
      else {
        this.#isStale = false;
        this.stored = await ask(this.path).catch(() => this.stored);
      }
      this.#tell();
      if (this.trouble) await pause(RETRY_MS);
    }
    this.#sending = null;
  }

  async #sendFirst() {
    const [first] = this.waiting;
    try {
      this.stored = await ask(this.path, "POST", first.change);
    } catch ({ mayPass, message, theirs }) {
      if (mayPass) return (this.trouble = message);
      this.stored = await ask(this.path).catch(() => this.stored);
      const verb = ["confirmed", "rejected"].includes(theirs?.status) ? theirs.status : "changed";
      const cause = theirs === undefined ? message : `Another tab ${verb} it first.`;
      const others = this.refused.filter((own) => own.about !== first.about);
      this.refused = [...others, { ...first, cause, theirs }];
    }
    this.trouble = "";
    this.waiting.shift();
  }

  #tell() {
    this.dispatchEvent(new Event("status"));
    if (this.stored) this.dispatchEvent(new Event("change"));
  }
}

/** The page's documents. It keeps their unsent changes in the browser, and shows how they stand. */
export class Outbox {
  #documents;
  #watched = new Set();
  #shownRefusals = [];
  #hasChanged = false;

  constructor(paths) {
    this.#documents = new Map(paths.map((path) => [path, new SharedDocument(path)]));
    for (const shared of this.#documents.values())
      shared.addEventListener("status", () => this.#keep(shared));
    navigator.locks.request(TAB, () => new Promise(() => {}));
    Object.keys(localStorage).forEach((name) => this.#inheritOnceClosed(name, 0));
    addEventListener("storage", ({ key }) => key && this.#inheritOnceClosed(key, RELOAD_MS));
    addEventListener("focus", () => this.#all.forEach((own) => own.stored && own.refresh()));
    addEventListener("beforeunload", (event) => {
      if (this.#all.some((own) => own.waiting.length || own.refused.length)) event.preventDefault();
    });
  }

  open(path) {
    return this.#documents.get(path).load();
  }

  async emptied() {
    while (this.#all.some((own) => own.waiting.length)) await pause(20);
  }

  get #all() {
    return [...this.#documents.values()];
  }

  /** A tab holds the lock of its own name for as long as it lives. */
  async #inheritOnceClosed(name, afterMs) {
    const [workspace, path, tab] = name.split(" ");
    if (workspace !== WORKSPACE || !this.#documents.has(path) || this.#watched.has(name)) return;
    this.#watched.add(name);
    await navigator.locks.request(tab, () => {});
    await pause(afterMs);
    navigator.locks.request(tab, () => {
      const left = JSON.parse(localStorage.getItem(name));
      if (left) this.#documents.get(path).inherit(left);
      localStorage.removeItem(name);
    });
  }

  #keep({ path, waiting, refused }) {
    const name = [WORKSPACE, path, TAB].join(" ");
    try {
      if (!waiting.length && !refused.length) localStorage.removeItem(name);
      else localStorage.setItem(name, JSON.stringify({ waiting, refused }));
    } catch {
      // With the browser's own store full, the warning on leaving the page still guards them.
    }
    this.#hasChanged ||= waiting.length > 0;
    this.#show();
  }

  #show() {
    const refusals = this.#all.flatMap((own) => own.refused);
    const trouble = this.#all.find((own) => own.trouble)?.trouble;
    if (trouble) showStatus("storing", `Not saved yet. ${trouble}`, true);
    else if (this.#all.some((own) => own.waiting.length)) showStatus("storing", "Saving…");
    else if (refusals.length) showStatus("storing", "Not saved. Choose what to keep.", true);
    else showStatus("storing", this.#hasChanged ? "All changes saved" : "");
    const shown = this.#shownRefusals;
    if (refusals.length === shown.length && refusals.every((own) => shown.includes(own))) return;
    this.#shownRefusals = refusals;
    $("refusals").replaceChildren(
      ...this.#all.flatMap((shared) => shared.refused.map((own) => refusalRow(shared, own))),
    );
  }
}

function refusalRow(shared, refusal) {
  const words =
    refusal.theirs === undefined ? ["Try again", "Give up"] : ["Use mine", "Keep theirs"];
  // A double click must not answer the row that moves up.
  const choice = (text, at) =>
    element(
      "button",
      { onclick: (click) => click.detail < 2 && shared.settle(refusal, !at) },
      text,
    );
  const text = `Your change to ${refusal.about} is not saved. ${refusal.cause}`;
  return element("div", { className: "row" }, element("span", {}, text), ...words.map(choice));
}
