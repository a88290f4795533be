// The viewer's eye, which circles a point. The world's z is up, and lengths are in metres.

const FOCAL = 1 / Math.tan(0.33); // in half heights of the view
const NEAR_M = 0.1;

export const plus = (a, b, times = 1) => a.map((value, axis) => value + times * b[axis]);
const dot = (a, b) => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
const clamp = (value, least, most) => Math.min(Math.max(value, least), most);

export class Orbit {
  target = [0, 0, 0.7];
  azimuthRad = -1.2;
  elevationRad = 0.5;
  distanceM = 2.6;
  widthPx = 1;
  heightPx = 1;

  turn(rightPx, downPx) {
    this.azimuthRad -= rightPx / 150;
    this.elevationRad = clamp(this.elevationRad + downPx / 200, 0.02, 1.5);
  }

  zoom(factor) {
    this.distanceM = clamp(this.distanceM * factor, 0.7, 12);
  }

  get eye() {
    return plus(this.target, this.axes.ahead, -this.distanceM);
  }

  /** For WebGL, with no far limit. */
  get screenFromWorld() {
    const { right, up, ahead } = this.axes;
    const row = (axis, scale, offset = 0) => [...axis.map((value) => scale * value), offset - scale * dot(axis, this.eye)];
    const narrowing = this.heightPx / this.widthPx;
    const rows = [row(right, FOCAL * narrowing), row(up, FOCAL), row(ahead, 1, -2 * NEAR_M), row(ahead, 1)];
    return [0, 1, 2, 3].flatMap((column) => rows.map((values) => values[column]));
  }

  /** Where a point appears, or null if it is behind the eye. */
  pixelOf(point) {
    const { right, up, ahead } = this.axes;
    const ray = plus(point, this.eye, -1);
    if (dot(ray, ahead) < NEAR_M) return null;
    const scale = (FOCAL * this.heightPx) / 2 / dot(ray, ahead);
    return [this.widthPx / 2 + scale * dot(ray, right), this.heightPx / 2 - scale * dot(ray, up)];
  }

  /** The point at a height that a pixel shows, or null if it shows none. */
  pointAt([x, y], heightM) {
    const { right, up, ahead } = this.axes;
    const scale = 2 / FOCAL / this.heightPx;
    const ray = plus(plus(ahead, right, scale * (x - this.widthPx / 2)), up, scale * (this.heightPx / 2 - y));
    const along = (heightM - this.eye[2]) / ray[2];
    return along > 0 ? plus(this.eye, ray, along) : null;
  }

  /** How far something at a point moves for each pixel that it crosses. */
  metresPerPxAt(point) {
    return (2 * dot(plus(point, this.eye, -1), this.axes.ahead)) / FOCAL / this.heightPx;
  }

  get axes() {
    const [cos, sin] = [Math.cos(this.azimuthRad), Math.sin(this.azimuthRad)];
    const [level, steep] = [Math.cos(this.elevationRad), Math.sin(this.elevationRad)];
    return {
      right: [-sin, cos, 0],
      up: [-steep * cos, -steep * sin, level],
      ahead: [-level * cos, -level * sin, -steep],
    };
  }
}
