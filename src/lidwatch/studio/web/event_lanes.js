// A lane of the timeline for each kind of event, in which events are moved, stretched and drawn.

import { clamp } from "./dom.js";

/** `usualS` is a new event's length; `peak` names the trace that shows it best, and which way. */
export const KINDS = {
  blink: { colour: "#1f62b5", usualS: 0.3, peak: ["eye_openness", -1] },
  long_closure: { colour: "#b9281e", usualS: 1, peak: ["eye_openness", -1] },
  yawn: { colour: "#8e44ad", usualS: 4, peak: ["mouth_openness", 1] },
  nod: { colour: "#1d7a49", usualS: 1.5, peak: ["pitch_deg", -1] },
  look_away: { colour: "#c2571a", usualS: 2, peak: ["", 0] },
  ignore: { colour: "#5d6977", peak: ["", 0] },
};
const IN_LANES = Object.keys(KINDS);
const EDGE_PX = 5;
const ARTEFACT_SHADE = "#5d697730";

export const spoken = (kind) => (kind === "ignore" ? "artefact" : kind.replace("_", " "));

export class EventLanes {
  names = IN_LANES.map((kind) => spoken(kind).replace(/^./, (first) => first.toUpperCase()));
  #view;
  #page;

  constructor(view, page) {
    [this.#view, this.#page] = [view, page];
  }

  get #editor() {
    return this.#view.editor ?? { events: [] };
  }

  marks() {
    const { startS, endS } = this.#page.player;
    const kept = this.#editor.events.filter(
      (event) => event.status !== "rejected" && event.start_s >= startS && event.start_s <= endS,
    );
    return kept.map(({ start_s, status, kind }) => [
      start_s,
      status === "undecided" ? "#9aa5b1" : KINDS[kind].colour,
    ]);
  }

  hover(lane, x) {
    const { event, edge } = this.#grip(lane, x);
    return edge ? "ew-resize" : event ? "grab" : IN_LANES[lane] ? "cell" : null;
  }

  press(lane, startX) {
    const { player, timeline, signals } = this.#page;
    const { editor, isOnItsWay } = this.#view;
    if (!editor || isOnItsWay) return null;
    const { event, edge } = this.#grip(lane, startX);
    const pressedS = timeline.timeS(startX);
    const move = (x) => {
      if (editor !== this.#view.editor) return;
      const isWhole = event && !edge;
      const lengthS = isWhole ? event.end_s - event.start_s : 0;
      const wantedS = timeline.timeS(x) + (event ? event[edge ?? "start_s"] - pressedS : 0);
      const movedS = signals.snapped(
        clamp(wantedS, player.startS, Math.max(player.startS, player.endS - lengthS)),
      );
      const fixedS = edge
        ? event[edge === "end_s" ? "start_s" : "end_s"]
        : signals.snapped(pressedS);
      const ends = [movedS, isWhole ? movedS + lengthS : fixedS];
      editor.adjust(event ?? null, {
        kind: IN_LANES[lane],
        start_s: Math.min(...ends),
        end_s: Math.max(...ends),
      });
      player.seek(movedS);
    };
    const release = (hasMoved) => {
      if (hasMoved) editor.commit();
      else if (event) this.#view.visit(event);
      else player.seek(pressedS);
    };
    return { move, release };
  }

  draw(pen) {
    const { timeline } = this.#page;
    const { events, selected } = this.#editor;
    const [fromS, toS] = [timeline.timeS(0), timeline.timeS(innerWidth)];
    const bottom = timeline.lane(IN_LANES.length)[0];
    const shade = (startS, endS, fillStyle) => {
      const width = Math.max(2, timeline.x(endS) - timeline.x(startS));
      Object.assign(pen, { fillStyle }).fillRect(timeline.x(startS), 0, width, bottom);
    };
    if (this.#view.artefactS !== null) {
      const ends = [this.#view.artefactS, this.#page.player.timeS];
      shade(Math.min(...ends), Math.max(...ends), ARTEFACT_SHADE);
    }
    for (const event of events.filter((own) => own.end_s >= fromS && own.start_s <= toS)) {
      const [top, height] = timeline.lane(IN_LANES.indexOf(event.kind));
      const left = timeline.x(event.start_s);
      const width = Math.max(2, timeline.x(event.end_s) - left);
      const colour = event.status === "rejected" ? "#b8c0ca" : KINDS[event.kind].colour;
      if (event === selected) shade(event.start_s, event.end_s, "#ffd23f50");
      else if (event.kind === "ignore" && event.status === "confirmed")
        shade(event.start_s, event.end_s, ARTEFACT_SHADE);
      pen.beginPath();
      pen.roundRect(left, top + 3, width, height - 6, 2);
      pen.fillStyle = colour + { confirmed: "", undecided: "28", rejected: "00" }[event.status];
      pen.fill();
      pen.setLineDash(event.status === "rejected" ? [2, 2] : []);
      Object.assign(pen, { strokeStyle: colour, lineWidth: event === selected ? 2 : 1 }).stroke();
    }
  }

  /** The event under the pointer and, if an end of it is meant, that end's name. */
  #grip(lane, x) {
    const { timeline } = this.#page;
    const { events, selected } = this.#editor;
    const outside = (event) => Math.max(timeline.x(event.start_s) - x, x - timeline.x(event.end_s));
    const near = events.filter((own) => own.kind === IN_LANES[lane] && outside(own) <= EDGE_PX);
    const event = near.includes(selected)
      ? selected
      : (near.find((own) => own.status !== "rejected") ?? near[0]);
    if (!event) return {};
    const [left, right] = [timeline.x(event.start_s), timeline.x(event.end_s)];
    // A narrow event keeps its inside for moving it whole.
    const isOnEdge = outside(event) >= -Math.min(EDGE_PX, (right - left) / 6);
    return { event, edge: isOnEdge ? (x < (left + right) / 2 ? "start_s" : "end_s") : undefined };
  }
}
