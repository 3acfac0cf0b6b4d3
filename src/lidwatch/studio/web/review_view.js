// The event view over many results, going to the least certain event wherever it is.

import { $, element, hint, showStatus } from "./dom.js";
import { KINDS } from "./event_lanes.js";
import { EventView } from "./event_view.js";
import { originOf } from "./label_editor.js";

const OPEN_RESULTS = 4;

export class ReviewView extends EventView {
  #results;
  #inView = null;
  #recent = [];
  #trail = [];
  #rows = new Map();

  constructor(page, results) {
    super(page);
    this.#results = results;
    for (const result of results) {
      const onclick = () => !this.isOnItsWay && this.#goToLeastCertain([result]);
      this.#rows.set(result, element("button", { onclick, title: result.name }));
    }
    $("results").append(...this.#rows.values());
    this.#showProgress();
  }

  async goToUndecided() {
    await this.#goToLeastCertain(this.#candidates);
  }

  /** Leave the event for later (1), or go back to the one before it (-1). */
  go(direction) {
    if (this.isOnItsWay) return;
    const selected = this.editor?.selected;
    if (direction > 0) {
      if (selected) this.#inView.skipped.add(originOf(selected));
      return this.goToUndecided();
    }
    const isAtLast = selected && this.#trail.at(-1)?.origin === originOf(selected);
    if (isAtLast && this.#trail.length > 1) this.#trail.pop();
    const { result, origin } = this.#trail.at(-1) ?? {};
    if (!result) return;
    this.journey(async () => {
      const event = result.editor.events.find((own) => originOf(own) === origin);
      if (event && (await this.turnTo(result.editor))) await this.visit(event);
    });
  }

  async turnTo(editor) {
    const result = this.#results.find((own) => own.editor === editor);
    if (result === this.#inView) return true;
    const opened = await this.#open(result);
    if (!opened) return false;
    const { player, signals } = this.page;
    this.#inView = result;
    this.setEditor(editor);
    this.setEyes(opened.eyes);
    signals.take(opened.signals);
    player.open(opened.spanS, opened.pictures);
    editor.refresh();
    document.querySelector("h1").textContent = result.name;
    showStatus("analysis", opened.notes.join(" "));
    this.show();
    this.#rows.get(result).scrollIntoView({ block: "nearest" });
    return true;
  }

  show() {
    super.show();
    this.#showProgress();
  }

  get #candidates() {
    return $("stay").checked && this.#inView ? [this.#inView] : this.#results;
  }

  /** A result tells its least certain event only once it is open, and may by then have another. */
  #goToLeastCertain(results) {
    return this.journey(async () => {
      const kind = $("filter").value;
      for (;;) {
        const result = leastCertain(results, kind);
        if (!result && results.some((own) => own.skipped.size)) {
          results.forEach((own) => own.skipped.clear());
          if (leastCertain(results, kind)) hint("These are the ones that you skipped.");
          continue;
        }
        const shown = result ?? this.#fallback(results);
        if (!shown) return;
        if (!(await this.#open(shown))) {
          if (shown.problem) continue;
          return;
        }
        if (result !== leastCertain(results, kind)) continue;
        const isNew = shown !== this.#inView;
        await this.turnTo(shown.editor);
        if (result) return this.#arrive(result, result.next(kind));
        hint(`None is left to check${results === this.#results ? "" : " in this result"}.`);
        if (isNew) await this.page.player.seek(0);
        return;
      }
    });
  }

  #fallback(results) {
    return results.includes(this.#inView) ? this.#inView : results.find((own) => !own.problem);
  }

  async #arrive(result, event) {
    this.#trail.push({ result, origin: originOf(event) });
    await this.visit(event);
    this.#prepareNext(event);
  }

  /** Fetch the event that follows while this one is looked at. */
  async #prepareNext(event) {
    const kind = $("filter").value;
    const following = leastCertain(this.#candidates, kind, event);
    const opened = following && (await this.#open(following));
    const next = opened && following.next(kind, event);
    if (!next) return;
    const peakS = opened.signals.peakS(...KINDS[next.kind].peak, next.start_s, next.end_s);
    opened.pictures.get(Math.floor(peakS)).catch(() => {});
  }

  /** Its traces and pictures, or null if they cannot be had. Only a few are held at a time. */
  async #open(result) {
    this.#recent = [result, ...this.#recent.filter((own) => own !== result)];
    this.#recent.splice(OPEN_RESULTS).forEach((own) => own.close());
    try {
      return await result.open(this.page.outbox, this.history);
    } catch (error) {
      hint(error.message);
      this.#showProgress();
      return null;
    }
  }

  #showProgress() {
    const kind = $("filter").value;
    let [allDecided, all] = [0, 0];
    for (const [result, row] of this.#rows) {
      const { decided, waiting } = result.progress(kind);
      [allDecided, all] = [allDecided + decided, all + decided + waiting];
      const state = result.problem ?? `${decided} of ${decided + waiting}`;
      row.className = result.problem ? "damaged" : waiting ? "" : "done";
      Object.assign(row, { ariaCurrent: result === this.#inView, disabled: !!result.problem });
      if (row.lastChild?.textContent !== state)
        row.replaceChildren(element("span", {}, result.name), element("span", {}, state));
    }
    Object.assign($("progress"), { max: all || 1, value: all ? allDecided : 1 });
    $("progress-text").textContent = `${allDecided} of ${all} decided`;
  }
}

/** The result with the least certain event, other than `passed`. Among equals, the first. */
function leastCertain(results, kind, passed) {
  const ranks = results.map((result) => result.leastRank(kind, passed));
  const least = Math.min(...ranks);
  return least < Infinity ? results[ranks.indexOf(least)] : undefined;
}
