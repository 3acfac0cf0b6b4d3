// The picture, the timeline and the keys that every view shares.

import { $, clock, hint } from "./dom.js";
import { Player } from "./player.js";
import { Signals } from "./signals.js";
import { Timeline } from "./timeline.js";
import { Viewer } from "./viewer.js";

const SAME_KEYS = { backspace: "delete", "ctrl+shift+z": "ctrl+y" };
// Holding any other key, or a double click on its button, must not act on what was never seen.
const REPEATING_KEYS = /arrow|^[[\],.np]$|^ctrl\+[zy]$|^more$/;
const TYPED_IN = "input:not([type]), select";

export class Page {
  view = null;
  player = new Player();
  signals = new Signals();
  viewer = new Viewer(this.player);
  timeline = new Timeline(this.player, this.signals);
  #keys;

  constructor(outbox, ownKeys = {}) {
    const { player, viewer } = this;
    this.outbox = outbox;
    this.#keys = {
      " ": () =>
        player.isPlaying
          ? player.stop()
          : player.play(player.timeS < player.endS - 0.2 ? player.timeS : player.startS),
      arrowleft: () => player.step(-1),
      arrowright: () => player.step(1),
      "shift+arrowleft": () => player.seek(player.timeS - 1),
      "shift+arrowright": () => player.seek(player.timeS + 1),
      home: () => player.seek(player.startS),
      end: () => player.seek(player.endS),
      0: () => viewer.showWhole(),
      "?": () => $("help").showModal(),
      ...ownKeys,
    };
    this.#listenToKeys();
    this.#listenToControls();
    for (const name of ["frame", "span"]) player.addEventListener(name, () => this.#showTime());
  }

  openView(name, view) {
    if (view !== this.view) this.view?.setOpen(false);
    this.view = view;
    document.body.className = name;
    for (const part of document.querySelectorAll("[data-view]"))
      part.hidden = part.dataset.view !== name;
    this.viewer.tool = view.tool;
    this.timeline.setLanes(view.lanes);
    view.setOpen(true);
  }

  #actionOf(key) {
    return this.view.keys[key] ?? this.#keys[key];
  }

  #listenToKeys() {
    addEventListener("keydown", (event) => {
      const key = keyOf(event);
      if ($("help").open || isControlsOwn(key, event.target)) return;
      // A list would take any letter as a choice.
      if (event.target.matches("select") && key.length === 1) event.preventDefault();
      if (!this.#actionOf(key)) return;
      if (key !== "escape") event.preventDefault();
      if (event.target.matches("select")) event.target.blur();
      if (!event.repeat || REPEATING_KEYS.test(key)) this.#actionOf(key)();
    });
    // An open list keeps the press of Esc to itself, and only the release gets here.
    addEventListener("keyup", ({ key, target }) => {
      if (key === "Escape" && target.matches(TYPED_IN)) target.blur();
    });
  }

  #listenToControls() {
    const { player } = this;
    addEventListener("click", (event) => {
      const key = event.target.closest("[data-key]")?.dataset.key;
      // A control that was clicked gives the keys back.
      if (event.detail && !document.activeElement.matches(TYPED_IN)) document.activeElement.blur();
      if (key && (event.detail < 2 || REPEATING_KEYS.test(key))) this.#actionOf(key)();
    });
    addEventListener("change", ({ target }) => {
      if (target.matches(`${TYPED_IN}, [type=checkbox]`)) target.blur();
    });
    $("speed").addEventListener("change", () => (player.speed = Number($("speed").value)));
    $("time").addEventListener("change", () => {
      const parts = $("time").value.replace(",", ".").split(":").map(Number);
      const timeS = parts.reduce((sum, part) => 60 * sum + part);
      $("time").blur();
      if (Number.isFinite(timeS)) player.seek(timeS);
      else hint("Type a time such as 83.5 or 1:23.5.");
    });
  }

  #showTime() {
    const { timeS, endS, isPlaying, frame } = this.player;
    if (document.activeElement !== $("time")) $("time").value = clock(timeS);
    $("duration").textContent = `of ${clock(endS, 1)}`;
    $("play").firstChild.textContent = isPlaying ? "Pause" : "Play";
    $("no-picture").textContent = frame?.why ? `There is no picture. ${frame.why}` : "";
  }
}

function keyOf(event) {
  // AltGr, which some keyboards need for brackets, arrives as Ctrl and Alt.
  const isControl = (event.ctrlKey || event.metaKey) && !event.getModifierState("AltGraph");
  const isShifted = event.shiftKey && (isControl || event.key.length > 1);
  const key = `${isControl ? "ctrl+" : ""}${isShifted ? "shift+" : ""}${event.key.toLowerCase()}`;
  return SAME_KEYS[key] ?? key;
}

/** Whether the focused control needs the key itself, as it does for someone without a mouse. */
function isControlsOwn(key, target) {
  if (target.matches("input:not([type])")) return true;
  if (target.matches("select")) return ["arrowup", "arrowdown", " "].includes(key);
  if (target.matches("[type=range]")) return /arrow|home|end/.test(key);
  return target.matches("button, summary, [type=checkbox]") && (key === "enter" || key === " ");
}
