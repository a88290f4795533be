// Where a label can go. A box is { x, y, width, height } in pixels, with x and y at its middle.

const GAP_PX = 3;
const STEP_PX = 10;
const FARTHEST_PX = 240;
const DIRECTIONS_DEG = [90, 60, 120, 30, 0, -30, -60, -90, 150, -120, 180, -150]; // best first

const overlap = (one, other) =>
  Math.abs(one.x - other.x) < (one.width + other.width) / 2 + GAP_PX &&
  Math.abs(one.y - other.y) < (one.height + other.height) / 2 + GAP_PX;

/** The box of this size nearest to `anchor` that is inside the view and overlaps none; or null. */
export function freePlace([anchorX, anchorY], size, taken, { widthPx, heightPx }) {
  for (let awayPx = 2 * STEP_PX; awayPx <= FARTHEST_PX; awayPx += STEP_PX) {
    for (const directionDeg of DIRECTIONS_DEG) {
      const angle = (directionDeg * Math.PI) / 180;
      const box = { x: anchorX + awayPx * Math.cos(angle), y: anchorY - awayPx * Math.sin(angle), ...size };
      const isInside =
        Math.abs(2 * box.x - widthPx) < widthPx - size.width && Math.abs(2 * box.y - heightPx) < heightPx - size.height;
      if (isInside && !taken.some((other) => overlap(box, other))) return box;
    }
  }
  return null;
}
