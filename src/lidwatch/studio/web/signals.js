// The tracker's signals for the whole video. NaN is what was not seen.

import { unpacked } from "./server.js";

const MAX_STEP_S = 0.25; // frames further apart than this are not joined by a line

export class Signals {
  traces = {};

  /** From the server's packed floats. */
  constructor({ time_s, traces } = { time_s: "", traces: {} }) {
    this.timeS = new Float64Array(unpacked(time_s).buffer);
    for (const name in traces) this.traces[name] = new Float32Array(unpacked(traces[name]).buffer);
  }

  /** Become another recording's. */
  take({ timeS, traces }) {
    Object.assign(this, { timeS, traces });
  }

  /** The first frame at or after a time, or the count of frames. */
  rowAt(timeS) {
    let [low, high] = [0, this.timeS.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (this.timeS[middle] < timeS) low = middle + 1;
      else high = middle;
    }
    return low;
  }

  /** The time of the nearest frame, if the frames are known yet. */
  snapped(timeS) {
    const row = this.rowAt(timeS);
    const [before, after] = [this.timeS[row - 1], this.timeS[row]];
    return (timeS - before < after - timeS ? before : after) ?? before ?? timeS;
  }

  /** When a trace is lowest (-1) or highest (1) within a span; its middle if nothing was seen. */
  peakS(name, sign, startS, endS) {
    let [best, bestS] = [-Infinity, (startS + endS) / 2];
    for (let row = this.rowAt(startS); this.timeS[row] <= endS; row++) {
      const value = sign * this.traces[name]?.[row];
      if (value > best) [best, bestS] = [value, this.timeS[row]];
    }
    return bestS;
  }

  /** A trace as a path. Each column of pixels keeps its extremes, so no blink hides in an hour. */
  path(name, startS, endS, toX, toY) {
    const [path, values] = [new Path2D(), this.traces[name]];
    const last = Math.min(this.rowAt(endS), this.timeS.length - 1);
    let isBroken = true;
    for (let row = Math.max(0, this.rowAt(startS) - 1); row <= last;) {
      const x = toX(this.timeS[row]);
      let [low, high] = [Infinity, -Infinity];
      do {
        if (values[row] < low) low = values[row];
        if (values[row] > high) high = values[row];
      } while (++row <= last && toX(this.timeS[row]) < Math.floor(x) + 1);
      if (low <= high) {
        path[isBroken ? "moveTo" : "lineTo"](x, toY(low));
        path.lineTo(x, toY(high));
      }
      isBroken = low > high || this.timeS[row] - this.timeS[row - 1] > MAX_STEP_S;
    }
    return path;
  }
}
