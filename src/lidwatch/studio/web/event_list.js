// The events of one recording as rows, around the selected one or the playhead.

import { $, clock, element } from "./dom.js";
import { KINDS, spoken } from "./event_lanes.js";

const LISTED_EACH_WAY = 60; // hours hold thousands of events
export const STATUSES = { confirmed: "confirmed", undecided: "to check", rejected: "rejected" };

const placeAt = (listed, timeS) =>
  Math.max(
    0,
    listed.findLastIndex((own) => own.start_s <= timeS),
  );

export class EventList {
  #middle = null;
  #visit;

  constructor(visit) {
    this.#visit = visit;
  }

  /** Scroll along with the playhead. */
  follow(editor, listed, timeS) {
    if (placeAt(listed, timeS) !== this.#middle) this.show(editor, listed, timeS);
  }

  show(editor, listed, timeS) {
    this.#middle = editor.selected ? listed.indexOf(editor.selected) : placeAt(listed, timeS);
    const first = Math.max(0, this.#middle - LISTED_EACH_WAY);
    const shown = listed.slice(first, this.#middle + LISTED_EACH_WAY);
    const [list, rows] = [$("event-list"), shown.map((event) => this.#row(editor, event))];
    list.replaceChildren(...rows);
    const row = rows[this.#middle - first];
    if (row) list.scrollTop = row.offsetTop + (row.offsetHeight - list.clientHeight) / 2;
  }

  #row(editor, event) {
    const confidence = editor.confidenceOf(event);
    const cells = [
      spoken(event.kind),
      clock(event.start_s, 2),
      `${(event.end_s - event.start_s).toFixed(2)} s`,
      confidence === null ? "" : `${Math.floor(100 * confidence)}%`,
      STATUSES[event.status],
    ];
    const row = {
      className: event.status,
      ariaCurrent: event === editor.selected,
      onclick: (click) => click.detail < 2 && this.#visit(event), // the first click scrolls
      style: `--kind: ${KINDS[event.kind].colour}`,
    };
    return element("button", row, ...cells.map((text) => element("span", {}, text)));
  }
}
