// The picture, zoomed and panned. A tool draws on it and may take the pointer.

import { $, beforePaint, clamp, freshPen, onGestures } from "./dom.js";

const MAX_ZOOM = 60;
const FACE_MARGIN = 1.3;

export class Viewer {
  /** `{draw(pen), press(point, event), hover(point)}`, with points in picture pixels. */
  tool = null;
  /** Screen pixels for each picture pixel. */
  zoom = 1;
  redraw = beforePaint(() => this.#draw());
  #canvas = $("picture");
  #player;
  #middle = null;
  #framing = "first";
  #framed = null;

  constructor(player) {
    this.#player = player;
    player.addEventListener("frame", () => {
      if (!this.#middle && player.frame?.bitmap) this.#frame(this.#corners, 1);
      this.redraw();
    });
    player.addEventListener("open", () => ([this.#middle, this.#framing] = [null, "first"]));
    new ResizeObserver(() => this.#refit()).observe(this.#canvas);
    $("brightness").addEventListener("input", this.redraw);
    this.#canvas.addEventListener("wheel", (event) => this.#wheel(event), { passive: false });
    onGestures(
      this.#canvas,
      (point, event) => this.#middle && this.#press(point, event),
      (point) => {
        const cursor = this.#middle && this.tool?.hover(this.#toPicture(point));
        this.#canvas.style.cursor = cursor ?? "grab";
      },
    );
  }

  toScreen(point) {
    return point.map((at, axis) => (at - this.#middle[axis]) * this.zoom + this.#size[axis] / 2);
  }

  showWhole() {
    if (!this.#player.frame?.bitmap) return;
    this.#frame(this.#corners, 1);
    this.#framing = "chosen";
  }

  showFace(points) {
    this.#frame(points, FACE_MARGIN);
    this.#framing = "face";
  }

  /** Frame a face that has left the view in part or, if the user chose the view, altogether. */
  follow(points) {
    if (!this.#middle) return;
    const box = boxOf(points.map((point) => this.toScreen(point)));
    const isCut = box.some(([low, high], axis) => low < 0 || high > this.#size[axis]);
    const isGone = box.some(([low, high], axis) => high < 0 || low > this.#size[axis]);
    if ({ first: true, face: isCut, chosen: isGone }[this.#framing]) this.showFace(points);
  }

  /** A pixel's middle is at a whole number, as for the trackers. */
  get #corners() {
    const { width_px, height_px } = this.#player.frame;
    return [
      [-0.5, -0.5],
      [width_px - 0.5, height_px - 0.5],
    ];
  }

  get #size() {
    return [this.#canvas.clientWidth, this.#canvas.clientHeight];
  }

  #toPicture(point) {
    return point.map((at, axis) => (at - this.#size[axis] / 2) / this.zoom + this.#middle[axis]);
  }

  /** What was framed stays so when the room for it changes. */
  #refit() {
    if (this.#middle && this.#framed && this.#size[0]) this.#frame(...this.#framed);
    this.redraw();
  }

  #frame(points, margin) {
    this.#framed = [points, margin];
    const box = boxOf(points);
    this.#middle = box.map(([low, high]) => (low + high) / 2);
    const zooms = box.map(([low, high], axis) => this.#size[axis] / (margin * (high - low)));
    this.zoom = Math.min(...zooms, MAX_ZOOM);
    this.redraw();
  }

  /** Pan so that the picture's point `held` lies at `screenPoint`. */
  #hold(held, screenPoint) {
    const there = this.#toPicture(screenPoint);
    this.#middle = this.#middle.map((at, axis) => at + held[axis] - there[axis]);
    [this.#framing, this.#framed] = ["chosen", null];
    this.redraw();
  }

  #press(start, event) {
    const held = this.#toPicture(start);
    const gesture = this.tool?.press(held, event);
    if (!gesture) return { move: (point) => this.#hold(held, point) };
    return { ...gesture, move: (point) => gesture.move?.(this.#toPicture(point)) };
  }

  #wheel(event) {
    event.preventDefault();
    if (!this.#middle) return;
    const point = [event.offsetX, event.offsetY];
    const held = this.#toPicture(point);
    this.zoom = clamp(this.zoom * Math.exp(-event.deltaY / 500), 0.05, MAX_ZOOM);
    this.#hold(held, point);
  }

  #draw() {
    const pen = freshPen(this.#canvas, ...this.#size);
    const frame = this.#player.frame;
    if (!frame?.bitmap) return;
    const corner = this.toScreen(this.#corners[0]);
    if ($("brightness").value > 1) pen.filter = `brightness(${$("brightness").value})`;
    pen.imageSmoothingQuality = this.#player.isPlaying ? "low" : "high";
    pen.drawImage(frame.bitmap, ...corner, frame.width_px * this.zoom, frame.height_px * this.zoom);
    pen.filter = "none";
    this.tool?.draw(pen);
  }
}

function boxOf(points) {
  return [0, 1].map((axis) => {
    const places = points.map((point) => point[axis]);
    return [Math.min(...places), Math.max(...places)];
  });
}
