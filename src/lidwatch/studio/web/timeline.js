// The signals over time, with the playhead. A view adds lanes of its own beneath them.

import { $, beforePaint, clamp, clock, freshPen, onGestures } from "./dom.js";

const [GUTTER_PX, RULER_PX, LANE_PX, OVERVIEW_PX] = [86, 18, 19, 18];
const [FIRST_WINDOW_S, MIN_WINDOW_S] = [12, 0.5];
const TICKS_S = [0.1, 0.2, 0.5, 1, 2, 5, 10, 30, 60, 120, 300, 600, 1800, 3600, 7200];
const CHARTS = [
  {
    name: "Eyes open",
    height: 52,
    range: [-0.08, 1.25],
    rules: [0, 1],
    traces: { eye_openness: "#1f62b5" },
  },
  {
    name: "Mouth",
    height: 28,
    range: [-0.08, 1],
    rules: [0],
    traces: { mouth_openness: "#8e44ad" },
  },
  {
    name: "Turn, nod",
    height: 32,
    range: [-50, 50],
    rules: [0],
    traces: { yaw_deg: "#c2571a", pitch_deg: "#1d7a49" },
  },
];
const LANES_TOP_PX = CHARTS.reduce((top, chart) => top + chart.height, RULER_PX);

export class Timeline {
  redraw = beforePaint(() => this.#draw());
  #canvas = $("timeline");
  #lanes = { names: [] };
  #startS = 0;
  #lengthS;
  #wantedLengthS = FIRST_WINDOW_S; // a short recording must not narrow the next one's window
  #width = 1; // kept, since asking the canvas once for each frame is slow
  #charts = { key: "", canvas: document.createElement("canvas") };
  #isHeld = false;
  #player;
  #signals;

  constructor(player, signals) {
    [this.#player, this.#signals] = [player, signals];
    this.#setWindow(0, FIRST_WINDOW_S);
    player.addEventListener("span", () => this.#setWindow(this.#startS, this.#wantedLengthS));
    player.addEventListener("frame", () => this.#followPlayhead());
    new ResizeObserver(this.redraw).observe(this.#canvas);
    this.#canvas.addEventListener("wheel", (event) => this.#wheel(event), { passive: false });
    onGestures(
      this.#canvas,
      (point) => this.#press(point),
      ([x, y]) =>
        (this.#canvas.style.cursor = this.#lanes.hover?.(this.#laneAt(y), x) ?? "default"),
    );
  }

  /** `{names, draw(pen), marks()}`, and perhaps `press(lane, x)` and `hover(lane, x)`. */
  setLanes(lanes) {
    this.#lanes = lanes;
    this.#canvas.style.height = `${this.#overviewTop + OVERVIEW_PX}px`;
    this.redraw();
  }

  x(timeS) {
    return GUTTER_PX + ((timeS - this.#startS) / this.#lengthS) * this.#width;
  }

  timeS(x) {
    return clamp(
      this.#startS + ((x - GUTTER_PX) / this.#width) * this.#lengthS,
      this.#player.startS,
      this.#player.endS,
    );
  }

  /** The top and the height of a view's lane. */
  lane(number) {
    return [LANES_TOP_PX + number * LANE_PX, LANE_PX];
  }

  /** Bring a span into view, unless it is. */
  reveal(startS, endS) {
    if (this.#isHeld || (startS >= this.#startS && endS <= this.#startS + this.#lengthS)) return;
    const lengthS = Math.max(this.#wantedLengthS, 1.3 * (endS - startS));
    this.#setWindow((startS + endS - lengthS) / 2, lengthS);
  }

  get #overviewTop() {
    return this.lane(this.#lanes.names.length)[0];
  }

  #laneAt(y) {
    return Math.floor((y - LANES_TOP_PX) / LANE_PX);
  }

  #setWindow(startS, lengthS) {
    const { startS: firstS, endS } = this.#player;
    this.#lengthS = clamp(lengthS, MIN_WINDOW_S, Math.max(endS - firstS, MIN_WINDOW_S));
    this.#startS = Math.max(firstS, Math.min(startS, endS - this.#lengthS));
    this.redraw();
  }

  #followPlayhead() {
    const { timeS, isPlaying } = this.#player;
    const isNearEnd = timeS > this.#startS + 0.9 * this.#lengthS;
    if (isPlaying && isNearEnd) this.#setWindow(timeS - 0.1 * this.#lengthS, this.#lengthS);
    this.reveal(timeS, timeS);
    this.redraw();
  }

  #press([x, y]) {
    const isOverview = y >= this.#overviewTop;
    const scrub = ([at]) => {
      const share = (at - GUTTER_PX) / this.#width;
      const { startS, endS } = this.#player;
      this.#player.seek(isOverview ? startS + share * (endS - startS) : this.timeS(at));
    };
    if (x < GUTTER_PX - 4) return null;
    // The window must not slide away under a drag.
    this.#isHeld = !isOverview;
    const own = !isOverview && y >= LANES_TOP_PX && this.#lanes.press?.(this.#laneAt(y), x);
    if (!own) scrub([x]);
    return {
      move: own ? ([at]) => own.move(at) : scrub,
      release: (hasMoved) => {
        if (own) own.release(hasMoved);
        this.#isHeld = false;
      },
    };
  }

  #wheel(event) {
    event.preventDefault();
    const sideways = event.shiftKey ? event.deltaX + event.deltaY : event.deltaX;
    if (event.shiftKey || Math.abs(sideways) > Math.abs(event.deltaY)) {
      return this.#setWindow(
        this.#startS + (sideways / this.#width) * this.#lengthS,
        this.#lengthS,
      );
    }
    const heldS = this.timeS(event.offsetX);
    const lengthS = Math.max(MIN_WINDOW_S, this.#lengthS * Math.exp(event.deltaY / 350));
    this.#setWindow(heldS - ((heldS - this.#startS) * lengthS) / this.#lengthS, lengthS);
    this.#wantedLengthS = this.#lengthS;
  }

  #draw() {
    const { clientWidth, clientHeight } = this.#canvas;
    this.#width = clientWidth - GUTTER_PX;
    const pen = freshPen(this.#canvas, clientWidth, clientHeight);
    Object.assign(pen, { font: "12px system-ui", textBaseline: "middle" });
    for (const [number, name] of this.#lanes.names.entries()) {
      drawBand(pen, name, ...this.lane(number), this.#width, number);
    }
    pen.drawImage(this.#drawnCharts(clientWidth), 0, 0, clientWidth, LANES_TOP_PX);
    this.#drawOverview(pen);
    pen.beginPath();
    pen.rect(GUTTER_PX - 1, 0, clientWidth, this.#overviewTop);
    pen.clip();
    this.#lanes.draw(pen);
    pen.fillStyle = "#b9281e";
    pen.fillRect(this.x(this.#player.timeS) - 0.75, 0, 1.5, this.#overviewTop);
  }

  /** The ruler and the traces, which change only with the window. */
  #drawnCharts(width) {
    const [startS, endS] = [this.#startS, this.#startS + this.#lengthS];
    const key = [startS, endS, width, devicePixelRatio].join();
    const { traces: drawn } = this.#signals;
    if (key === this.#charts.key && drawn === this.#charts.drawn) return this.#charts.canvas;
    Object.assign(this.#charts, { key, drawn });
    const pen = freshPen(this.#charts.canvas, width, LANES_TOP_PX);
    Object.assign(pen, { font: "12px system-ui", textBaseline: "middle", lineWidth: 1.3 });
    Object.assign(pen, { lineJoin: "round", lineCap: "round", fillStyle: "#5d6977" });
    const tickS = TICKS_S.find((own) => own / this.#lengthS > 75 / this.#width) ?? TICKS_S.at(-1);
    for (let tick = Math.ceil(startS / tickS); tick * tickS < endS; tick++) {
      pen.fillRect(this.x(tick * tickS), 4, 1, RULER_PX - 4);
      pen.fillText(clock(tick * tickS, tickS < 1 ? 1 : 0), this.x(tick * tickS) + 4, RULER_PX / 2);
    }
    let top = RULER_PX;
    for (const [
      number,
      {
        name,
        height,
        range: [low, high],
        rules,
        traces,
      },
    ] of CHARTS.entries()) {
      const toY = (value) => top + height * clamp((high - value) / (high - low), 0.02, 0.98);
      drawBand(pen, name, top, height, this.#width, number + 1);
      pen.save();
      pen.beginPath();
      pen.rect(GUTTER_PX, top, this.#width, height);
      pen.clip();
      pen.fillStyle = "#dde2e8";
      for (const value of rules) pen.fillRect(GUTTER_PX, Math.round(toY(value)), this.#width, 1);
      for (const [trace, strokeStyle] of Object.entries(traces)) {
        const path = this.#signals.path(trace, startS, endS, (timeS) => this.x(timeS), toY);
        Object.assign(pen, { strokeStyle }).stroke(path);
      }
      pen.restore();
      top += height;
    }
    return this.#charts.canvas;
  }

  #drawOverview(pen) {
    const [top, height] = [this.#overviewTop + 5, OVERVIEW_PX - 6];
    const { startS, endS } = this.#player;
    const toX = (timeS) => GUTTER_PX + ((timeS - startS) / (endS - startS)) * this.#width;
    drawBand(pen, "Whole video", top, height, this.#width, 0);
    pen.fillStyle = "#1f62b533";
    pen.fillRect(
      toX(this.#startS),
      top,
      Math.max(3, toX(startS + this.#lengthS) - GUTTER_PX),
      height,
    );
    for (const [timeS, fillStyle] of this.#lanes.marks()) {
      Object.assign(pen, { fillStyle }).fillRect(toX(timeS) - 1, top + 3, 2, height - 6);
    }
    pen.fillStyle = "#b9281e";
    pen.fillRect(toX(this.#player.timeS) - 1, top, 2, height);
  }
}

function drawBand(pen, name, top, height, width, number) {
  pen.fillStyle = number % 2 ? "#fafbfc" : "#f0f2f5";
  pen.fillRect(GUTTER_PX, top, width, height);
  pen.fillStyle = "#5d6977";
  pen.fillText(name, 0, top + height / 2);
}
