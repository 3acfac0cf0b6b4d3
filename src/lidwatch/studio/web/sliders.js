// The sliders of the paper's first three steps.

import { $, clamp, element } from "./dom.js";
import { MAX_TURN_DEG } from "./mask_tool.js";

const [RIGHT_EYE, LEFT_EYE, JAW] = [0, 1, 2];

/** One number of a mask: `get(mask)`, and `set(mask, value)`, which gives a new mask. */
class Slider {
  #input;
  #output = element("output");

  constructor(editor, holder, name, { get, set, range, step = 0.01, unit = "" }) {
    Object.assign(this, { editor, get, set, range, step, unit });
    this.#input = element("input", { type: "range", step, ariaLabel: name });
    $(holder).append(element("label", { className: "slider" }, name, this.#input, this.#output));
    // Each value is set on the mask as it was before the gesture, so that no error builds up.
    this.#input.addEventListener("input", () =>
      editor.adjust(set(editor.settled, this.#input.valueAsNumber)),
    );
    this.#input.addEventListener("change", () => editor.commit());
    this.#input.addEventListener("dblclick", () => this.#input.min <= 0 && this.moveTo(0));
    editor.addEventListener("change", () => this.#show());
    this.#show();
  }

  moveTo(value) {
    const { mask } = this.editor;
    if (mask) this.editor.commit(this.set(mask, clamp(value, ...this.range())));
  }

  moveBy(change) {
    if (this.editor.mask) this.moveTo(this.get(this.editor.mask) + change);
  }

  #show() {
    const { mask } = this.editor;
    const value = mask ? this.get(mask) : 0;
    const [min, max] = this.range();
    Object.assign(this.#input, { min, max, value, disabled: !mask });
    const rounded = Number(value.toFixed(2));
    this.#output.value = mask
      ? (this.step < 0.1 ? rounded.toFixed(2) : Math.round(value)) + this.unit
      : "";
  }
}

/** Build them all. Gives those of AUV6 and AUV11, which have keys. */
export function addSliders(editor, player) {
  const { rig } = editor;
  const add = (holder, name, options) => new Slider(editor, `${holder}-sliders`, name, options);
  const unit = (list, at, low, high) => ({
    get: (mask) => mask[list][at],
    set: (mask, value) => ({ ...mask, [list]: mask[list].with(at, value) }),
    range: () => [low, high],
  });
  const pose = (name, keepEyes) => ({
    get: (mask) => mask[name],
    set: (mask, value) => rig[keepEyes]({ ...mask, [name]: value }, rig.eyes(mask)),
    range: () => [-MAX_TURN_DEG, MAX_TURN_DEG],
    step: 0.5,
    unit: "°",
  });

  const sizes = () => [5, Math.ceil(0.8 * (player.frame?.height_px ?? 100))];
  add("scale", "Size", { ...pose("scale_px", "centredOn"), range: sizes, step: 0.1, unit: "" });
  add("rotation", "X: nod", pose("pitch_deg", "placedOn"));
  add("rotation", "Y: turn", pose("yaw_deg", "placedOn"));
  add("rotation", "Z: tilt", pose("roll_deg", "centredOn"));

  const bothEyes = (mask) => (mask.actions[RIGHT_EYE] + mask.actions[LEFT_EYE]) / 2;
  const eyes = add("main", "AUV6 eyes closed", {
    get: bothEyes,
    set: (mask, value) => ({
      ...mask,
      actions: mask.actions.map((own, at) => (at <= LEFT_EYE ? own + value - bothEyes(mask) : own)),
    }),
    range: () => [-1, 1.5],
  });
  const jaw = add("main", "AUV11 jaw drop", unit("actions", JAW, -0.5, 2.5));
  for (const [at, name] of rig.action_names.entries()) {
    if (at !== JAW) add("action", name, unit("actions", at, -1.5, 1.5));
  }
  for (const [at, name] of rig.shape_names.entries()) add("shape", name, unit("shape", at, -2, 2));
  return { eyes, jaw };
}
