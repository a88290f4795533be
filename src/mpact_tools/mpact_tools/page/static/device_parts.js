// What the gamepad and the headset have in common.

export const SIDES = ["left", "right"];
const DEAD_ZONE = 0.15;
const OPENING_MET = 0.05;

/** A stick's axis, which is zero near the middle and grows smoothly from there. */
export function deflection(axis) {
  const beyond = Math.max(Math.abs(axis ?? 0) - DEAD_ZONE, 0);
  return (Math.sign(axis ?? 0) * beyond) / (1 - DEAD_ZONE);
}

/** Calls `onPress` and `onRelease` as a polled button changes. One that is down at first is no press. */
export class ButtonWatch {
  #wasDown = null;

  constructor(onPress, onRelease = () => {}) {
    Object.assign(this, { onPress, onRelease });
  }

  update(isDown) {
    if (this.#wasDown !== null && isDown !== this.#wasDown) (isDown ? this.onPress : this.onRelease)();
    this.#wasDown = isDown;
  }
}

/**
 * Lets a trigger or a pinch set a hand's opening only once it is as closed as the hand is.
 * Otherwise taking up the clutch again would drop what the hand holds.
 */
export class GripGuard {
  #isFollowed = false;

  /** The opening to ask for, or null. Both arguments run from 0, closed, to 1. */
  opening(wanted, present) {
    this.#isFollowed ||= wanted <= (present ?? -1) + OPENING_MET;
    return this.#isFollowed ? wanted : null;
  }

  reset() {
    this.#isFollowed = false;
  }
}
