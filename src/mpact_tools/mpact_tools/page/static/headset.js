// A WebXR headset: its session, and what its controllers or tracked hands ask for.

import { ButtonWatch, SIDES, deflection } from "./device_parts.js";
import { byId, say, show } from "./elements.js";
import { HeadsetHand } from "./headset_hand.js";
import { HeadsetScreen } from "./headset_screen.js";

// Of the "xr-standard" mapping. It ends at index 3; most controllers go on with A or X, then B or Y.
const BUTTONS = { episode: 4, stop: 5 };
const STICK_AXES = [2, 3];
const RISE_DEFLECTION = 0.6; // so that a turn does not also crouch

export class Headset {
  #session = null;
  #hands = { left: new HeadsetHand(), right: new HeadsetHand() };
  #sticks = {}; // by side, while its clutch is held: to the left and forwards
  #pressed = new Map(); // by input source, the button on the screen that it holds
  #wasInterrupted = false;

  constructor(teleop) {
    this.teleop = teleop;
    const { episodeButton, link } = teleop;
    this.episode = new ButtonWatch(() => episodeButton.press(), () => episodeButton.release());
    this.stop = new ButtonWatch(link.stop);
    byId("enter-headset").onclick = () => this.#enter().catch((error) => say("headset-note", error.message));
    navigator.xr?.isSessionSupported("immersive-vr").then((isSupported) => show("headset-section", isSupported));
  }

  get isOn() {
    return this.#session !== null;
  }

  /** False also while the system's menu has the controllers. */
  get isTracking() {
    return this.#session?.visibilityState === "visible";
  }

  /** Nobody should move a robot that they see only as it was. */
  get isBlind() {
    return !(this.teleop.camera.ageS < this.teleop.state?.blind_after_s);
  }

  read(wish) {
    const hands = SIDES.map((side) => [side, this.#hands[side].take(this.teleop.state?.openings[side])]);
    wish.is_attended = this.isTracking && !this.isBlind && !this.#wasInterrupted;
    this.#wasInterrupted = false;
    if (!wish.is_attended) return;
    wish.hands = Object.fromEntries(hands.filter(([, hand]) => hand));
    const [[left, forward], [turn, up]] = SIDES.map((side) => this.#sticks[side] ?? [0, 0]);
    const rise = Math.abs(up) > RISE_DEFLECTION ? Math.sign(up) : 0;
    if (left || forward || turn || rise) wish.base = { walk: [forward, left, turn], rise };
    for (const button of this.#pressed.values()) wish.base = button.base ?? wish.base;
  }

  async #enter() {
    const session = await navigator.xr.requestSession("immersive-vr", { optionalFeatures: ["hand-tracking"] });
    this.screen = new HeadsetScreen(session, this.teleop);
    // Its origin is at the head and its -z is ahead, as they were at the start or the last recentring.
    this.space = await session.requestReferenceSpace("local");
    this.space.addEventListener("reset", () => this.#interrupt());
    session.addEventListener("visibilitychange", () => this.#interrupt());
    session.addEventListener("selectstart", (event) => this.#onSelect(event));
    session.addEventListener("selectend", (event) => this.#endPress(event.inputSource, "onRelease"));
    session.addEventListener("end", () => {
      this.#session = null;
      this.#interrupt();
    });
    this.#session = session;
    session.requestAnimationFrame((_, frame) => this.#onFrame(frame));
  }

  #interrupt() {
    this.#wasInterrupted = true;
    this.#sticks = {};
    this.#pressed.clear();
    this.teleop.episodeButton.cancel();
    for (const side of SIDES) this.#hands[side].lose();
  }

  #onFrame(frame) {
    const { session } = frame;
    session.requestAnimationFrame((_, next) => this.#onFrame(next));
    const viewer = frame.getViewerPose(this.space);
    if (!viewer || viewer.emulatedPosition) this.#interrupt();

    const sources = [...session.inputSources];
    this.#sticks = {};
    for (const side of SIDES) {
      const source = sources.find(({ handedness, hand, gamepad }) => handedness === side && (hand || isController(gamepad)));
      const hand = this.#hands[side];
      hand.follow(source, frame, this.space);
      if (hand.isClutched && !source.hand) this.#sticks[side] = STICK_AXES.map((axis) => -deflection(source.gamepad.axes[axis]));
    }
    const isDown = (index) => sources.some(({ gamepad }) => isController(gamepad) && gamepad.buttons[index]?.pressed);
    this.stop.update(isDown(BUTTONS.stop));
    this.episode.update(isDown(BUTTONS.episode));

    const spots = new Map(sources.map((source) => [source, this.#spotOf(source, frame)]));
    for (const [source, button] of this.#pressed) {
      if (this.screen.buttonAt(spots.get(source))?.name !== button.name) this.#endPress(source, "onCancel");
    }
    this.teleop.send();
    const clutched = SIDES.filter((side) => this.#hands[side].isClutched);
    const problems = SIDES.filter((side) => this.#hands[side].problem).map((side) => `Your ${side} hand ${this.#hands[side].problem}.`);
    const shown = { spots: [...spots.values()].filter(Boolean), clutched, problem: problems.join(" "), isBlind: this.isBlind };
    if (viewer) this.screen.draw(viewer, shown);
  }

  /** Where a source points on the screen. One that is moving an arm points nowhere. */
  #spotOf(source, frame) {
    const ray = frame.getPose(source.targetRaySpace, this.space);
    const isFree = ray && !ray.emulatedPosition && !this.#hands[source.handedness]?.isClutched;
    return isFree ? this.screen.spotOf(ray.transform.matrix) : null;
  }

  #onSelect({ inputSource, frame }) {
    const button = this.screen.buttonAt(this.#spotOf(inputSource, frame));
    if (!button) return;
    this.#pressed.set(inputSource, button);
    button.onPress?.();
  }

  #endPress(source, handler) {
    this.#pressed.get(source)?.[handler]?.();
    this.#pressed.delete(source);
  }
}

const isController = (gamepad) => gamepad?.mapping === "xr-standard";
