// Drawing the mask on the picture, and moving it with the pointer.

import { $, clamp, hint } from "./dom.js";
import { minus, plus } from "./rig.js";

export const MAX_TURN_DEG = 75;
const REACH_PX = 10; // on the screen, as are the next two
const TOGETHER_PX = 2.5;
const MIN_EYE_DISTANCE_PX = 8;
const DEGREES_PER_MASK_UNIT = 50;
const COLOURS = { wire: "#7ee2a8", measured: "#ffe066", tracked: "#ff9f43" };

const distance = (a, b) => Math.hypot(...minus(a, b));

export class MaskTool {
  isHidden = false;
  /** The eyes clicked so far, or null if none is asked for. */
  #clicks = null;
  #near = null;
  #editor;
  #viewer;
  #player;

  constructor(editor, viewer, player) {
    [this.#editor, this.#viewer, this.#player] = [editor, viewer, player];
    $("picture").addEventListener("dblclick", () => {
      if (this.#near !== null && editor.mask)
        editor.commit(nudged(editor.mask, this.#near, editor.mask.undragged[this.#near]));
    });
  }

  get isAskingForEyes() {
    return this.#clicks !== null;
  }

  askForEyes(isAsking) {
    if (!isAsking && !this.isAskingForEyes) return;
    this.#clicks = isAsking ? [] : null;
    $("click-eyes").ariaPressed = isAsking;
    hint(isAsking ? "Click the middle of one eye" : "", true);
    this.#viewer.redraw();
  }

  hover(point) {
    const near = this.isAskingForEyes ? null : (this.#verticesAt(point)[0] ?? null);
    if (near !== this.#near) this.#viewer.redraw();
    this.#near = near;
    return this.isAskingForEyes ? "crosshair" : near === null ? null : "default";
  }

  press(start, event) {
    if (this.isAskingForEyes && event.button === 0) return { release: () => this.#click(start) };
    const editor = this.#editor;
    const { mask, timeS } = editor;
    const change = mask && this.#changeBy(start, event);
    if (!change) return null;
    // A key may take the editor to another frame in the middle of a drag.
    return {
      move: (point) => editor.timeS === timeS && editor.adjust(change(minus(point, start))),
      release: () => editor.commit(),
    };
  }

  draw(pen) {
    if (this.isHidden) return;
    const { mask, rig } = this.#editor;
    const tracked = this.#player.frame.tracked?.vertices_px;
    const isOwn = this.#editor.stateOf(this.#editor.timeS) || mask !== this.#editor.settled;
    if (tracked) this.#drawWires(pen, tracked, COLOURS.tracked, mask && isOwn ? 0.35 : 0.8);
    for (const click of this.#clicks ?? []) this.#drawDot(pen, click, COLOURS.measured, 4);
    if (!mask || this.isAskingForEyes) return;
    const points = rig.project(mask);
    if (isOwn || !tracked) this.#drawWires(pen, points, COLOURS.wire, 0.45);
    for (const id of rig.drawn) {
      const colour = rig.measured.includes(id) ? COLOURS.measured : COLOURS.wire;
      this.#drawDot(pen, points[id], colour, id === this.#near ? 5 : 2.5);
    }
  }

  /** What a drag from `start` does, as a function from the distance dragged to a mask. */
  #changeBy(start, event) {
    const { mask, rig } = this.#editor;
    if (event.button === 2) {
      const turn = (from, by) =>
        clamp(from + (DEGREES_PER_MASK_UNIT * by) / mask.scale_px, -MAX_TURN_DEG, MAX_TURN_DEG);
      return ([x, y]) => {
        const turned = {
          ...mask,
          yaw_deg: turn(mask.yaw_deg, x),
          pitch_deg: turn(mask.pitch_deg, -y),
        };
        return rig.placedOn(turned, rig.eyes(mask));
      };
    }
    if (event.shiftKey) return (by) => ({ ...mask, origin_px: plus(mask.origin_px, by) });
    const ids = event.button === 0 ? this.#verticesAt(start) : [];
    if (!ids.length) return null;
    let id;
    return (by) => {
      this.#near = id ??= this.#outermost(ids, by[1]);
      return nudged(mask, id, plus(mask.nudges[id], by, 1 / mask.scale_px));
    };
  }

  /** The nearest vertex in reach, then those that lie on it. */
  #verticesAt(point) {
    const { mask, rig } = this.#editor;
    if (!mask) return [];
    const points = rig.project(mask);
    const apart = (id, from) => distance(points[id], from) * this.#viewer.zoom;
    const inReach = rig.drawn.filter((id) => apart(id, point) < REACH_PX);
    inReach.sort((a, b) => apart(a, point) - apart(b, point));
    return inReach.filter((id) => apart(id, points[inReach[0]]) < TOGETHER_PX);
  }

  /** Shut lids and lips lie on each other: dragging up takes the upper one, and down the lower. */
  #outermost(ids, down) {
    const { rig } = this.#editor;
    const actions = rig.action_names.map((name) => Number(name === "Jaw drop"));
    const parted = rig.project({ ...rig.neutral(), actions });
    return ids.reduce((best, id) => (down * (parted[id][1] - parted[best][1]) > 0 ? id : best));
  }

  #click(point) {
    if (!this.isAskingForEyes) return;
    const [first] = this.#clicks;
    if (!first) {
      this.#clicks.push(point);
      hint("Now the other eye", true);
      this.#viewer.redraw();
    } else if (distance(first, point) * this.#viewer.zoom >= MIN_EYE_DISTANCE_PX) {
      const { mask, rig } = this.#editor;
      const eyes = [first, point].sort((a, b) => a[0] - b[0]);
      this.askForEyes(false);
      this.#editor.commit(rig.placedOn(mask ?? rig.neutral(), eyes));
    }
  }

  #drawWires(pen, points, colour, opacity) {
    const onScreen = points.map((point) => this.#viewer.toScreen(point));
    pen.beginPath();
    for (const [from, to] of this.#editor.rig.edges) {
      pen.moveTo(...onScreen[from]);
      pen.lineTo(...onScreen[to]);
    }
    Object.assign(pen, { strokeStyle: colour, globalAlpha: opacity, lineWidth: 1 });
    pen.stroke();
    pen.globalAlpha = 1;
  }

  #drawDot(pen, point, colour, radius) {
    pen.beginPath();
    pen.arc(...this.#viewer.toScreen(point), radius, 0, 2 * Math.PI);
    Object.assign(pen, { fillStyle: colour, strokeStyle: "#0009" });
    pen.fill();
    pen.stroke();
  }
}

function nudged(mask, id, nudge) {
  return { ...mask, nudges: mask.nudges.with(id, nudge) };
}
