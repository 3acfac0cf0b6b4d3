// Stepping through the video and playing it, from frames that arrive a second at a time.

import { $, clamp, hint } from "./dom.js";
import { ask, unpacked } from "./server.js";

const CACHED_SECONDS = 10;
const MAX_TICK_S = 0.1; // a wait for frames pauses the clock, so that no stretch is skipped

const nextPaint = () => new Promise(requestAnimationFrame);

export function nearestInTime(items, timeS) {
  const distance = (item) => Math.abs(item.time_s - timeS);
  return items.reduce((best, item) => (distance(item) < distance(best) ? item : best), items[0]);
}

/** The lists that the server gives for each second. Asking in turn spares it seeks. */
export class Seconds {
  #path;
  #lists = new Map();
  #last = Promise.resolve();

  constructor(path) {
    this.#path = path;
  }

  get(second) {
    const list = this.#lists.get(second) ?? this.#fetch(second);
    this.#lists.delete(second);
    this.#lists.set(second, list);
    if (this.#lists.size > CACHED_SECONDS) this.#lists.delete(this.#lists.keys().next().value);
    return list;
  }

  #fetch(second) {
    const list = this.#last.then(() => ask(`${this.#path}?second=${second}`));
    this.#last = list.catch(() => this.#lists.delete(second));
    return list;
  }
}

/** Sends "frame" when the frame changes or a seek or playing ends, "open" and "span". */
export class Player extends EventTarget {
  /**
   * `{time_s, width_px, height_px, bitmap, tracked}`; `tracked` is the previewed model's mask.
   * Where there is no video it is `{time_s, why}`.
   */
  frame = null;
  speed = 1;
  startS = 0;
  endS = 0;
  /** Whether it was asked to leave the first frame. */
  wasMoved = false;
  isSeeking = false;
  /** A promise that the last seek or step is over. */
  settled = Promise.resolve();
  #pictures = null;
  #preview = null;
  #run = null;
  #wanted = null;

  /** Take a recording, with no frame in view yet. `pictures.get(second)` gives its frames. */
  open(spanS, pictures) {
    this.frame?.bitmap?.close();
    [this.#pictures, this.frame, this.#run, this.#wanted] = [pictures, null, null, null];
    this.setSpan(spanS);
    this.dispatchEvent(new Event("open"));
  }

  setSpan(spanS) {
    [this.startS, this.endS] = spanS;
    this.dispatchEvent(new Event("span"));
  }

  get timeS() {
    return this.frame?.time_s ?? this.startS;
  }

  get isPlaying() {
    return this.#run !== null;
  }

  get isPreviewing() {
    return this.#preview !== null;
  }

  /** Start or stop showing the trained model's masks. Starting forgets the last model's. */
  setPreview(isOn) {
    this.#preview = isOn ? new Seconds("preview") : null;
    if (!this.isPlaying) this.seek(this.timeS);
  }

  seek(timeS) {
    return this.#want(() => this.#nearest(timeS));
  }

  /** Go to the next frame (1) or the one before (-1). */
  step(direction) {
    this.#want(() => this.#beyond(this.timeS, direction));
  }

  stop() {
    this.#run = null;
    this.dispatchEvent(new Event("frame"));
  }

  /** Play to the end, or a stretch. Gives true if nothing interrupted it. */
  async play(startS = this.timeS, endS = this.endS) {
    if (!this.#pictures) return false;
    const run = (this.#run = {});
    [this.#wanted, this.wasMoved] = [null, true];
    try {
      let [timeS, beforeMs] = [startS, performance.now()];
      while (this.#run === run && timeS < endS) {
        const picture = await this.#nearest(timeS);
        for (const seconds of [this.#pictures, this.#preview])
          seconds?.get(Math.floor(timeS) + 1).catch(() => {});
        await this.#show(picture, () => this.#run === run);
        const nowMs = await nextPaint();
        timeS += this.speed * clamp((nowMs - beforeMs) / 1000, 0, MAX_TICK_S);
        beforeMs = nowMs;
      }
      return this.#run === run;
    } catch (error) {
      hint(error.message);
    } finally {
      if (this.#run === run) this.stop();
    }
  }

  /** Of many wishes in a row, as in scrubbing, only the latest is fetched. */
  #want(find) {
    if (!this.#pictures) return this.settled;
    [this.#run, this.#wanted, this.wasMoved] = [null, find, true];
    if (!this.isSeeking) this.settled = this.#seekAll();
    return this.settled;
  }

  async #seekAll() {
    $("stage").ariaBusy = this.isSeeking = true;
    while (this.#wanted) {
      const [find, pictures] = [this.#wanted, this.#pictures];
      this.#wanted = null;
      try {
        const picture = await find();
        if (picture)
          await this.#show(picture, () => !this.isPlaying && pictures === this.#pictures);
      } catch (error) {
        hint(error.message);
      }
    }
    $("stage").ariaBusy = this.isSeeking = false;
    this.dispatchEvent(new Event("frame"));
  }

  async #nearest(wantedS) {
    const timeS = clamp(wantedS, this.startS, this.endS);
    const near = nearestInTime(await this.#pictures.get(Math.floor(timeS)), timeS);
    return near ?? (await this.#beyond(timeS, 1)) ?? (await this.#beyond(timeS, -1));
  }

  async #beyond(timeS, direction) {
    for (let at = Math.floor(timeS); at + 1 > this.startS && at <= this.endS; at += direction) {
      const beyond = (await this.#pictures.get(at)).filter(
        (own) => direction * (own.time_s - timeS) > 0,
      );
      if (beyond.length) return nearestInTime(beyond, timeS);
    }
    return null;
  }

  async #show(picture, isStillWanted) {
    const isShown = picture.time_s === this.frame?.time_s;
    const decoded = () => picture.jpeg && createImageBitmap(new Blob([unpacked(picture.jpeg)]));
    const [bitmap, masks] = await Promise.all([
      isShown ? this.frame.bitmap : decoded(),
      this.#preview?.get(Math.floor(picture.time_s)).catch((error) => {
        this.#preview = null;
        hint(error.message);
      }),
    ]);
    if (!isStillWanted()) return;
    const tracked = masks?.find((mask) => mask.time_s === picture.time_s);
    const before = this.frame?.bitmap;
    this.frame = { ...picture, bitmap, tracked };
    if (before !== bitmap) before?.close();
    this.dispatchEvent(new Event("frame"));
  }
}
