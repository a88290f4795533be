// A gamepad with the standard mapping of the W3C's Gamepad specification.

import { ButtonWatch, GripGuard, SIDES, deflection } from "./device_parts.js";
import { byId, say, show } from "./elements.js";

const BUTTONS = { episode: 0, stop: 1, turnHand: 2, base: 3, raise: 9, up: 12, down: 13, left: 14, right: 15 };
const CLUTCHES = { left: 4, right: 5 };
const TRIGGERS = { left: 6, right: 7 };
const HAND_M_S = 0.2;
const HAND_RAD_S = 1;

const connected = () => [...(navigator.getGamepads?.() ?? [])].filter((pad) => pad?.connected);
const standardPad = () => connected().find((pad) => pad.mapping === "standard");

export class GamepadInput {
  #guards = { left: new GripGuard(), right: new GripGuard() };
  #mustRelease = true;

  constructor(teleop) {
    this.teleop = teleop;
    const { episodeButton, link } = teleop;
    this.raise = new ButtonWatch(() => byId("raise-hands").click());
    // These are watched apart from the wishes, which wait for the server's answers. Stop must not
    // wait, and a tap to keep an episode must not seem to last through a stall, and so discard it.
    const stop = new ButtonWatch(link.stop);
    const episode = new ButtonWatch(() => episodeButton.press(), () => episodeButton.release());
    setInterval(() => {
      const isDown = (name) => Boolean(standardPad()?.buttons[BUTTONS[name]]?.pressed);
      stop.update(isDown("stop"));
      episode.update(document.hasFocus() && isDown("episode"));
    }, 20);
  }

  read(wish, seconds) {
    // A window that has lost the focus may go on reporting the buttons as they last were.
    const pad = document.hasFocus() ? standardPad() : undefined;
    if (!pad) return this.#lose();
    const isDown = (index) => Boolean(pad.buttons[index]?.pressed);
    const between = (plus, minus) => isDown(BUTTONS[plus]) - isDown(BUTTONS[minus]);
    // Its axes grow to the right and downwards, and the robot's to the left, forwards and upwards.
    const [left, forward, twist, up] = [0, 1, 2, 3].map((axis) => -deflection(pad.axes[axis]));
    this.raise.update(isDown(BUTTONS.raise));
    this.#mustRelease &&= [BUTTONS.base, CLUTCHES.left, CLUTCHES.right].some(isDown);
    if (this.#mustRelease) return;

    for (const side of SIDES) {
      if (!isDown(CLUTCHES[side])) {
        this.#guards[side].reset();
        continue;
      }
      const isTurning = isDown(BUTTONS.turnHand);
      const move = isTurning ? [0, 0, 0] : [forward, left, up];
      const turn = isTurning ? [-left, forward, twist] : [-between("left", "right"), between("up", "down"), twist];
      const wanted = 1 - (pad.buttons[TRIGGERS[side]]?.value ?? 0);
      wish.hands[side] = {
        move_m: move.map((share) => share * HAND_M_S * seconds),
        turn_rad: turn.map((share) => share * HAND_RAD_S * seconds),
        opening: this.#guards[side].opening(wanted, this.teleop.state?.openings[side]),
      };
    }
    // While a hand has the sticks, the base does not.
    if (isDown(BUTTONS.base) && !SIDES.some((side) => wish.hands[side])) {
      wish.base = { walk: [forward, left, twist], rise: between("up", "down") };
    }
  }

  show() {
    const isUsable = Boolean(standardPad());
    show("gamepad-keys", isUsable);
    const other = connected().length ? "This gamepad does not have the standard layout." : "Press a button on one to use it.";
    say("gamepad-note", isUsable ? "" : other);
  }

  /** A clutch that is still held when the gamepad comes back must not count. */
  #lose() {
    this.#mustRelease = true;
    for (const side of SIDES) this.#guards[side].reset();
  }
}
