// One of the operator's hands, tracked bare or by a controller: its clutch, and its motion while that is held.

import { GripGuard } from "./device_parts.js";
import { plus } from "./orbit.js";

const TRIGGER = 0;
const SQUEEZE = 1;
// A fingertip's distance from the wrist, over its knuckle's: near 2 when it is straight, and 0.75 in a fist.
const CURLED = 1.15;
const STRAIGHTENED = 1.4;
const PINCH_RANGE_M = [0.015, 0.09];
const JUMP_M = 0.25; // between two frames; no hand is as fast, so the tracking has slipped

const xyz = ({ x, y, z }) => [x, y, z];
/** WebXR has x to the right, y up and z backwards. The robot has x forwards, y to the left and z up. */
const inRobotAxes = ([x, y, z]) => [-z, -x, y];
const isTracked = (pose) => Boolean(pose) && !pose.emulatedPosition;

/** The rotation vector that turns one orientation into another, in the axes of their space. */
function turnBetween(from, to) {
  const w = to.w * from.w + to.x * from.x + to.y * from.y + to.z * from.z;
  const cross = [to.y * from.z - to.z * from.y, to.z * from.x - to.x * from.z, to.x * from.y - to.y * from.x];
  const vector = plus(plus(xyz(to).map((value) => value * from.w), xyz(from), -to.w), cross, -1);
  const sine = Math.hypot(...vector);
  const angleRad = 2 * Math.atan2(sine, Math.abs(w)) * (w < 0 ? -1 : 1);
  return vector.map((value) => (sine ? (value * angleRad) / sine : 0));
}

/** A reading is { transform, isHeld, opening }, or null without tracking. */
function readController({ gripSpace, gamepad }, frame, space) {
  const pose = frame.getPose(gripSpace, space);
  if (!isTracked(pose)) return null;
  const { buttons } = gamepad;
  return { transform: pose.transform, isHeld: Boolean(buttons[SQUEEZE]?.pressed), opening: 1 - buttons[TRIGGER].value };
}

/** The clutch is the ring and the little finger, which the robot's pinch has no use for. */
function readBareHand({ hand }, frame, space, wasHeld) {
  const poseOf = (joint) => frame.getJointPose(hand.get(joint), space);
  const wrist = poseOf("wrist"); // a hand's joints are tracked all together, or not at all
  if (!isTracked(wrist)) return null;
  const placeOf = (joint) => xyz(poseOf(joint).transform.position);
  const apartM = (one, other) => Math.hypot(...plus(placeOf(one), placeOf(other), -1));
  const stretch = (finger) => apartM("wrist", `${finger}-finger-tip`) / apartM("wrist", `${finger}-finger-phalanx-proximal`);
  const [closedM, openM] = PINCH_RANGE_M;
  const opening = (apartM("thumb-tip", "index-finger-tip") - closedM) / (openM - closedM);
  return {
    transform: { position: poseOf("middle-finger-phalanx-proximal").transform.position, orientation: wrist.transform.orientation },
    isHeld: Math.max(stretch("ring"), stretch("pinky")) < (wasHeld ? STRAIGHTENED : CURLED),
    opening: Math.min(Math.max(opening, 0), 1),
  };
}

export class HeadsetHand {
  /** Why it does not lead the arm although it may seem to, or empty. */
  problem = "";
  #reading = null; // the last, while the clutch is held
  #sent = null; // the transform that the last wish went up to
  #mustRelease = true;
  #guard = new GripGuard();

  get isClutched() {
    return this.#reading !== null;
  }

  /** Call it in every frame. `source` is this side's XRInputSource, if there is one. */
  follow(source, frame, space) {
    const read = source?.hand ? readBareHand : readController;
    const reading = source && read(source, frame, space, this.isClutched || this.#mustRelease);
    const isWaiting = reading?.isHeld && this.#mustRelease;
    this.problem = (!reading && "is out of sight") || (isWaiting && "must let go, and take hold again") || "";
    if (!reading || this.#hasJumpedTo(reading)) {
      this.lose();
    } else if (!reading.isHeld) {
      this.lose();
      this.#mustRelease = false;
    } else if (!this.#mustRelease) {
      this.#reading = reading;
      this.#sent ??= reading.transform;
    }
  }

  /** Ends the clutch, until it has been seen released and is held anew. */
  lose() {
    this.#reading = this.#sent = null;
    this.#mustRelease = true;
    this.#guard.reset();
  }

  /** This hand's part of a wish: its motion since the last. Null without the clutch. */
  take(presentOpening) {
    if (!this.#reading) return null;
    const [from, to] = [this.#sent, this.#reading.transform];
    this.#sent = to;
    return {
      move_m: inRobotAxes(plus(xyz(to.position), xyz(from.position), -1)),
      turn_rad: inRobotAxes(turnBetween(from.orientation, to.orientation)),
      opening: this.#guard.opening(this.#reading.opening, presentOpening),
    };
  }

  #hasJumpedTo({ transform }) {
    const before = this.#reading?.transform.position;
    return Boolean(before) && Math.hypot(...plus(xyz(transform.position), xyz(before), -1)) > JUMP_M;
  }
}
