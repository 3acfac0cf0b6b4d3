// Both eyes, enlarged, where the tracker saw them.

import { $, beforePaint, freshPen } from "./dom.js";

const WIDTH_IN_EYES = 4.8;
const FACE_IN_EYES = { left: -2.8, right: 2.8, top: -1.8, bottom: 4.2 };
const HELD_S = 2; // the face is often lost just where an event is in doubt

export class CloseUp {
  #redraw = beforePaint(() => this.#draw());
  #canvas = $("close-up");
  #eyes = null;
  #player;

  constructor(player) {
    this.#player = player;
    player.addEventListener("frame", this.#redraw);
    $("brightness").addEventListener("input", this.#redraw);
    new ResizeObserver(this.#redraw).observe(this.#canvas);
  }

  setEyes(eyes) {
    this.#eyes = eyes;
    this.#redraw();
  }

  /** Two corners of the face, if one was seen about then. */
  faceAt(timeS) {
    const place = this.#placeAt(timeS);
    if (!place) return null;
    const [x, y, eyePx] = place;
    const { left, right, top, bottom } = FACE_IN_EYES;
    return [
      [x + left * eyePx, y + top * eyePx],
      [x + right * eyePx, y + bottom * eyePx],
    ];
  }

  /** The point between the eyes, and an eye's width. */
  #placeAt(timeS) {
    if (!this.#eyes) return null;
    const { timeS: timesS, traces } = this.#eyes;
    const next = this.#eyes.rowAt(timeS);
    const rows = [next - 1, next].filter((row) => Math.abs(timesS[row] - timeS) <= HELD_S);
    if (!rows.length) return null;
    const [from, to] = [rows[0], rows.at(-1)];
    const share = from === to ? 0 : (timeS - timesS[from]) / (timesS[to] - timesS[from]);
    return [traces.face_x_px, traces.face_y_px, traces.eye_width_px].map(
      (values) => values[from] + share * (values[to] - values[from]),
    );
  }

  #draw() {
    const { clientWidth: width, clientHeight: height } = this.#canvas;
    const pen = freshPen(this.#canvas, width, height);
    const { frame } = this.#player;
    if (!frame?.bitmap || !width) return;
    const place = this.#placeAt(frame.time_s);
    if (!place) {
      Object.assign(pen, { font: "14px system-ui", fillStyle: "#9aa5b1", textAlign: "center" });
      const why = this.#eyes ? "No eyes were found here" : "The close-up comes with the signals";
      return pen.fillText(why, width / 2, height / 2);
    }
    const [x, y, eyePx] = place;
    const zoom = width / (WIDTH_IN_EYES * eyePx);
    const corner = [width / 2 - (x + 0.5) * zoom, height / 2 - (y + 0.5) * zoom];
    if ($("brightness").value > 1) pen.filter = `brightness(${$("brightness").value})`;
    pen.imageSmoothingQuality = this.#player.isPlaying ? "low" : "high";
    pen.drawImage(frame.bitmap, ...corner, frame.width_px * zoom, frame.height_px * zoom);
  }
}
