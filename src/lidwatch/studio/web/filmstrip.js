// The list of frames: those suggested, then the others that were worked on.

import { $, clock, element } from "./dom.js";

const SUGGESTED_AT_ONCE = 10;
const FACE_MASK_UNITS = 2.2;

export class Filmstrip {
  #suggestions = [];
  #count = SUGGESTED_AT_ONCE;
  #buttons = new Map();
  #shownS = null;
  #editor;
  #player;

  constructor(editor, player) {
    [this.#editor, this.#player] = [editor, player];
    editor.addEventListener("change", () => this.#show());
  }

  /** Each has `time_s`, `reason` and `face_px`. */
  get frames() {
    const { saved, drafts } = this.#editor;
    const suggested = this.#suggestions.slice(0, this.#count);
    const own = new Map([...drafts, ...saved]);
    for (const { time_s } of suggested) own.delete(time_s);
    const isInPart = ({ time_s }) => time_s >= this.#player.startS && time_s <= this.#player.endS;
    const others = [...own.values()].filter(isInPart).map(({ time_s, origin_px, scale_px }) => ({
      time_s,
      reason: clock(time_s, 2),
      face_px: [...origin_px, FACE_MASK_UNITS * scale_px].map(Math.round),
    }));
    return [...suggested, ...others.sort((a, b) => a.time_s - b.time_s)];
  }

  suggest(suggestions) {
    this.#suggestions = suggestions;
    this.#show();
  }

  suggestMore() {
    this.#count += SUGGESTED_AT_ONCE;
    this.#show();
  }

  /** Go to the next listed frame (1) or the one before (-1), and tell whether there was one. */
  go(direction, isWanted = () => true, fromS = this.#player.timeS) {
    const times = this.frames.map((frame) => frame.time_s);
    if (direction < 0) times.reverse();
    const after = times.indexOf(fromS) + 1;
    const timeS = [...times.slice(after), ...times.slice(0, after)].find(isWanted);
    if (timeS !== undefined) this.#player.seek(timeS);
    return timeS !== undefined;
  }

  #show() {
    const editor = this.#editor;
    const buttons = this.frames.map((frame) => {
      const key = `${frame.time_s} ${frame.reason}`;
      if (!this.#buttons.has(key)) this.#buttons.set(key, this.#button(frame));
      const ariaCurrent = frame.time_s === editor.timeS;
      return Object.assign(this.#buttons.get(key), {
        className: editor.stateOf(frame.time_s),
        ariaCurrent,
      });
    });
    const shown = $("thumbnails").children;
    if (shown.length !== buttons.length || buttons.some((button, at) => button !== shown[at])) {
      $("thumbnails").replaceChildren(...buttons);
    }
    if (this.#shownS !== editor.timeS) {
      buttons.find((button) => button.ariaCurrent === "true")?.scrollIntoView({ block: "nearest" });
    }
    this.#shownS = editor.timeS;
    $("saved-count").textContent = `${editor.saved.size} saved`;
    $("more").hidden = this.#count >= this.#suggestions.length;
  }

  #button({ time_s, reason, face_px: [x_px, y_px, side_px] }) {
    const src = `api/thumbnail?${new URLSearchParams({ time_s, x_px, y_px, side_px })}`;
    const picture = element("img", { loading: "lazy", alt: "", src });
    return element(
      "button",
      { title: clock(time_s), onclick: () => this.#player.seek(time_s) },
      picture,
      reason,
    );
  }
}
