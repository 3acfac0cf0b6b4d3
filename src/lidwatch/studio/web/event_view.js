// The video against its signals, where events are confirmed, moved, added or rejected.

import { CloseUp } from "./close_up.js";
import { $, clock, hint } from "./dom.js";
import { EventLanes, KINDS } from "./event_lanes.js";
import { EventList, STATUSES } from "./event_list.js";
import { History } from "./history.js";

const REPLAY_MARGIN_S = 0.4;
const REACH_S = 2; // how far from an event the playhead may go to set one of its ends
const FRAME_S = 0.11; // the frame nearest to an event may lie this far outside it
const EVENT_KINDS = Object.keys(KINDS).filter((kind) => kind !== "ignore");

const distanceS = (event, timeS) => Math.max(event.start_s - timeS, timeS - event.end_s, 0);

export class EventView {
  tool = null;
  /** The labels of the recording in view, once there is one. */
  editor = null;
  history = new History(null);
  /** Where the artefact that is being marked begins. */
  artefactS = null;
  #isOpen = false;
  #isReplaying = false;
  #journeys = 0;
  #closeUp;
  #list;
  #onChange = () => this.show();

  constructor(page) {
    const { player } = (this.page = page);
    this.#closeUp = new CloseUp(player);
    this.#list = new EventList((event) => this.visit(event));
    this.lanes = new EventLanes(this, page);
    const onSelected = (action) => this.#onceSeen((event) => event && action(event));
    const changing = (changes) => onSelected((event) => this.editor.change(event, changes(event)));
    const nextKind = (kind) => EVENT_KINDS[(EVENT_KINDS.indexOf(kind) + 1) % EVENT_KINDS.length];
    this.keys = {
      enter: onSelected((event) => this.#decide(event, "confirmed")),
      delete: onSelected((event) => this.#decide(event, "rejected")),
      r: onSelected((event) => this.#replay(event)),
      i: changing(({ end_s }) => ({ start_s: player.timeS, end_s: Math.max(end_s, player.timeS) })),
      o: changing(({ start_s }) => ({
        start_s: Math.min(start_s, player.timeS),
        end_s: player.timeS,
      })),
      k: changing(({ kind }) => ({ kind: nextKind(kind) })),
      x: this.#onceSeen(() => this.#markArtefact()),
      n: () => this.go(1),
      p: () => this.go(-1),
      arrowdown: () => this.#goInList(1),
      arrowup: () => this.#goInList(-1),
      f: () => {
        const face = this.#closeUp.faceAt(player.timeS);
        if (face) page.viewer.showFace(face);
      },
      escape: () => {
        this.#setArtefactStart(null);
        this.editor?.select(null);
      },
      "ctrl+z": () => this.#travel(-1),
      "ctrl+y": () => this.#travel(1),
      ...Object.fromEntries(
        EVENT_KINDS.map((kind, at) => [at + 1, this.#onceSeen(() => this.#add(kind))]),
      ),
    };
    $("person").addEventListener("input", () => this.editor?.set("person", $("person").value));
    $("watched").addEventListener("change", () =>
      this.editor?.set("watched_s", $("watched").checked ? [player.startS, player.endS] : null),
    );
    $("kind").addEventListener("change", () => {
      const kind = $("kind").value;
      changing(() => ({ kind }))();
    });
    $("filter").addEventListener("change", () => {
      this.editor?.select(null);
      this.goToUndecided();
    });
    player.addEventListener("frame", () => this.#followPlayhead());
  }

  setOpen(isOpen) {
    this.#isOpen = isOpen;
    if (isOpen && !this.editor?.selected) this.goToUndecided();
    this.#followPlayhead();
    this.show();
  }

  setEditor(editor) {
    this.editor?.removeEventListener("change", this.#onChange);
    editor.addEventListener("change", this.#onChange);
    this.editor = editor;
    this.#setArtefactStart(null);
  }

  /** Where the eyes of the recording in view are, as `Signals`. */
  setEyes(eyes) {
    this.#closeUp.setEyes(eyes);
  }

  /** The events of the part that is open, and of the kind that is gone through. */
  get listed() {
    const { events, selected } = this.editor;
    const [kind, { startS, endS }] = [$("filter").value, this.page.player];
    return events.filter(
      (own) =>
        own === selected ||
        ((!kind || own.kind === kind) && own.end_s >= startS && own.start_s <= endS),
    );
  }

  /** Until `going` is over, what the keys would act on has not been seen. */
  async journey(going) {
    $("events").ariaBusy = ++this.#journeys > 0;
    try {
      return await going();
    } finally {
      $("events").ariaBusy = --this.#journeys > 0;
      this.#followPlayhead();
    }
  }

  get isOnItsWay() {
    return this.#journeys > 0;
  }

  /** Select an event, and go to the frame that shows it best. */
  visit(event) {
    const { player, timeline, signals, viewer } = this.page;
    return this.journey(async () => {
      this.editor.select(event);
      timeline.reveal(event.start_s, event.end_s);
      await player.seek(signals.peakS(...KINDS[event.kind].peak, event.start_s, event.end_s));
      const face = this.#closeUp.faceAt(player.timeS);
      if (face) viewer.follow(face);
    });
  }

  /** Put another recording in view. The studio has only one. */
  async turnTo(editor) {
    return editor === this.editor;
  }

  /** The next event (1) or the one before (-1). */
  go(direction) {
    this.#goInList(direction);
  }

  async goToUndecided(hasDecided = false) {
    const { listed } = this;
    const after = listed.indexOf(this.editor.selected) + 1;
    const next = [...listed.slice(after), ...listed.slice(0, after)].find(
      (own) => own.status === "undecided",
    );
    if (next) await this.visit(next);
    else if (hasDecided)
      hint("None is left to check. Play the video to find what the tracker missed.");
  }

  show() {
    if (!this.#isOpen || !this.editor) return;
    const { selected, labels, reviewedS } = this.editor;
    const { player, timeline } = this.page;
    for (const id of ["confirm", "reject", "replay", "set-start", "set-end", "kind"])
      $(id).disabled = !selected;
    $("undo").disabled = !this.history.has(-1);
    $("redo").disabled = !this.history.has(1);
    $("kind").value = selected?.kind ?? "";
    if ($("person").value !== labels.person) $("person").value = labels.person;
    const [fromS, toS] = labels.watched_s ?? [];
    $("watched").checked = fromS <= player.startS + 1 && toS >= player.endS - 1;
    const { listed } = this;
    const counts = Object.entries(STATUSES).map(
      ([status, word]) => `${listed.filter((event) => event.status === status).length} ${word}`,
    );
    $("review").textContent = `${counts.join(", ")}.`;
    $("coverage").textContent = reviewedS
      ? `Any other event from ${reviewedS.map((at) => clock(at, 1)).join(" to ")} is false.`
      : "Only the events that you decide count.";
    this.#list.show(this.editor, listed, player.timeS);
    timeline.redraw();
  }

  /** An action on the frame in view and the selected event. It waits for a step that is under way. */
  #onceSeen(action) {
    return async () => {
      if (this.isOnItsWay || !this.editor || this.editor.isAdjusting) return;
      const { editor } = this;
      const { selected } = editor;
      await this.page.player.settled;
      if (editor !== this.editor || this.isOnItsWay || !this.page.player.frame) return;
      const isStill = selected && editor.selected?.start_s === selected.start_s;
      action(isStill ? editor.selected : null);
    };
  }

  /** The selected event is the one at the playhead, or the last one while that is within reach. */
  #followPlayhead() {
    const { timeS, isSeeking } = this.page.player;
    if (!this.#isOpen || !this.editor || this.isOnItsWay || isSeeking) return;
    if (this.#isReplaying || this.editor.isAdjusting) return;
    const { selected } = this.editor;
    const awayS = selected ? distanceS(selected, timeS) : Infinity;
    const { listed } = this;
    const here = listed.findLast((own) => !distanceS(own, timeS));
    const next = awayS <= FRAME_S ? selected : (here ?? (awayS <= REACH_S ? selected : null));
    if (next !== selected) this.editor.select(next);
    else if (!next) this.#list.follow(this.editor, listed, timeS);
  }

  #goInList(direction) {
    if (!this.editor) return;
    const [{ listed }, { selected }, { timeS }] = [this, this.editor, this.page.player];
    const next = selected
      ? listed[listed.indexOf(selected) + direction]
      : listed[direction > 0 ? "find" : "findLast"](
          (event) => direction * (event.start_s - timeS) >= 0,
        );
    if (next) this.visit(next);
  }

  #decide(event, status) {
    this.editor.change(event, { status });
    this.goToUndecided(true);
  }

  #add(kind) {
    const { player, signals } = this.page;
    const halfS = KINDS[kind].usualS / 2;
    const start_s = signals.snapped(Math.max(player.startS, player.timeS - halfS));
    const end_s = signals.snapped(Math.min(player.endS, player.timeS + halfS));
    this.editor.change(null, { kind, start_s, end_s });
  }

  /** An artefact may be of any length, so it takes one press at each end. */
  #markArtefact() {
    const ends = [this.artefactS, this.page.player.timeS];
    if (ends[0] === null || ends[0] === ends[1]) return this.#setArtefactStart(ends[1]);
    this.#setArtefactStart(null);
    this.editor.change(null, {
      kind: "ignore",
      start_s: Math.min(...ends),
      end_s: Math.max(...ends),
    });
  }

  #setArtefactStart(timeS) {
    if (timeS === null && this.artefactS === null) return;
    this.artefactS = timeS;
    $("artefact").ariaPressed = timeS !== null;
    hint(
      timeS === null ? "" : "Go to the artefact's other end and press X. Esc gives it up.",
      true,
    );
    this.page.timeline.redraw();
  }

  /** Undo (-1) or redo (1), and show what that brought back. */
  #travel(direction) {
    const undone = this.history.now;
    if (this.editor?.isAdjusting || !this.history.go(direction)) return;
    const { editor, before, after } = direction < 0 ? undone : this.history.now;
    const [from, to] = direction < 0 ? [after, before] : [before, after];
    editor.replace(from, to);
    this.journey(async () => {
      if (!(await this.turnTo(editor))) return;
      await (editor.selected ? this.visit(editor.selected) : this.page.player.seek(from.start_s));
    });
  }

  async #replay(event) {
    const { player } = this.page;
    const replay = (this.#isReplaying = {});
    const startS = Math.max(player.startS, event.start_s - REPLAY_MARGIN_S);
    const wasWatched = await player.play(startS, event.end_s + REPLAY_MARGIN_S);
    if (this.#isReplaying === replay) this.#isReplaying = false;
    if (wasWatched && this.editor.selected) this.visit(this.editor.selected);
    else this.#followPlayhead();
  }
}
