// The mask's geometry, as in lidwatch.mask.rig, so that a slider needs no request.
//
// A mask here is a stored frame's pose and units, with `nudges` in place of its vertices: how far
// each lies from where the units put it, as a share of the scale. A fit has some of its own, which
// are kept as `undragged`.

const RADIANS = Math.PI / 180;

export const minus = (a, b) => a.map((value, axis) => value - b[axis]);
export const plus = (a, b, times = 1) => a.map((value, axis) => value + times * b[axis]);
const between = (a, b) => plus(a, minus(b, a), 0.5);

/** Where a vertex lands in the picture, in mask units from the origin: roll, pitch, then yaw. */
function turned([x, y, z], { yaw_deg, pitch_deg, roll_deg }) {
  const turn = (a, b, degrees) => {
    const [cos, sin] = [Math.cos(degrees * RADIANS), Math.sin(degrees * RADIANS)];
    return [a * cos + b * sin, b * cos - a * sin];
  };
  [x, y] = turn(x, y, roll_deg);
  [y, z] = turn(y, z, pitch_deg);
  [x, z] = turn(x, z, yaw_deg);
  return [x, -y];
}

export class Rig {
  constructor(description) {
    Object.assign(this, description);
    this.drawn = [...new Set(this.edges.flat())];
  }

  neutral() {
    const zeros = (list) => list.map(() => 0);
    return this.withoutNudges({
      yaw_deg: 0,
      pitch_deg: 0,
      roll_deg: 0,
      scale_px: 1,
      origin_px: [0, 0],
      shape: zeros(this.shape_basis),
      actions: zeros(this.action_basis),
    });
  }

  withoutNudges(mask) {
    const nudges = this.mean.map(() => [0, 0]);
    return { ...mask, nudges, undragged: nudges };
  }

  /** The vertices in picture pixels. */
  project(mask) {
    const values = [...mask.shape, ...mask.actions];
    const units = [...this.shape_basis, ...this.action_basis];
    return this.mean.map((mean, id) => {
      const vertex = units.reduce((sum, unit, at) => plus(sum, unit[id], values[at]), mean);
      return plus(mask.origin_px, plus(turned(vertex, mask), mask.nudges[id]), mask.scale_px);
    });
  }

  toStored(mask, timeS) {
    const { nudges, undragged, ...fit } = mask;
    const rounded = (point) => point.map((at) => Number(at.toFixed(3)));
    return { ...fit, time_s: timeS, vertices_px: this.project(mask).map(rounded) };
  }

  fromStored({ vertices_px, time_s, ...fit }) {
    const plain = this.project(this.withoutNudges(fit));
    const nudges = vertices_px.map((point, id) =>
      minus(point, plain[id]).map((by) => by / fit.scale_px),
    );
    return { ...fit, nudges, undragged: nudges };
  }

  /** The middles of the person's right eye and left eye, in pixels. */
  eyes(mask) {
    const points = this.project(mask);
    return this.eye_corners.map(([outer, inner]) => between(points[outer], points[inner]));
  }

  /** The mask rolled, scaled and moved until its eyes are at `eyes`. Yaw and pitch stay. */
  placedOn(mask, eyes) {
    const [wantedAngle, wantedLength] = levelled(eyes, mask);
    // Nudges do not turn with the mask, so the answer is approached in steps.
    for (let step = 0; step < 4; step++) {
      const [angle, length] = levelled(this.eyes(mask), mask);
      const roll_deg = mask.roll_deg + (wantedAngle - angle) / RADIANS;
      mask = { ...mask, roll_deg, scale_px: (mask.scale_px * wantedLength) / length };
    }
    return this.centredOn(mask, eyes);
  }

  /** The mask moved until the point between its eyes is that between `eyes`. */
  centredOn(mask, eyes) {
    const shift = minus(between(...eyes), between(...this.eyes(mask)));
    return { ...mask, origin_px: plus(mask.origin_px, shift) };
  }
}

/** The angle and length of the line from eye to eye, were the mask's yaw and pitch undone. */
function levelled([right, left], mask) {
  const [x, y] = minus(left, right);
  const unrolled = { ...mask, roll_deg: 0 };
  const [[a, c], [b, d]] = [turned([1, 0, 0], unrolled), turned([0, -1, 0], unrolled)];
  const [along, down] = [d * x - b * y, a * y - c * x].map((part) => part / (a * d - b * c));
  return [Math.atan2(down, along), Math.hypot(along, down)];
}
