// Three handles on each hand in the view. Holding one is that hand's clutch.

import { SIDES } from "./device_parts.js";
import { assign, byId, element } from "./elements.js";
import { plus } from "./orbit.js";

const PINCH_IN_WRIST_M = { left: [0.127, -0.072, 0], right: [0.127, 0.072, 0] };
const KINDS = { slide: ["Move", "✥"], lift: ["Lift", "↕"], turn: ["Turn", "↻"] };
const TURN_RAD_PER_PX = 0.008;
const LEAST_FORESHORTENING = 0.4; // or a drag along the line of sight would fling the hand
const STILL = [0, 0, 0];
const UP = [0, 0, 1];

export class Handles {
  #drags = {}; // by side: the pointer, its last pixel, and the motion that has yet to be sent
  #groups = {};

  constructor(view) {
    this.view = view;
    for (const side of SIDES) {
      const buttons = Object.keys(KINDS).map((kind) => this.#handle(side, kind));
      this.#groups[side] = byId("handles").appendChild(element("div", { className: side, hidden: true }, ...buttons));
    }
    view.lookOverShoulders(() => this.#place());
  }

  read(wish) {
    for (const [side, drag] of Object.entries(this.#drags)) {
      wish.hands[side] = { move_m: this.view.alongHeading(drag.moveM), turn_rad: this.view.alongHeading(drag.turnRad) };
      drag.moveM = drag.turnRad = STILL;
    }
  }

  letGo() {
    this.#drags = {};
  }

  show(isShown) {
    if (!isShown) this.letGo();
    assign(byId("handles"), { hidden: !isShown });
  }

  #pinchOf(side) {
    return this.view.pointOn(`${side}_wrist_yaw_link`, PINCH_IN_WRIST_M[side]);
  }

  #place() {
    for (const side of SIDES) {
      const pixel = this.view.orbit.pixelOf(this.#pinchOf(side));
      this.#groups[side].hidden = !pixel;
      if (pixel) this.#groups[side].style.transform = `translate(${pixel[0]}px, ${pixel[1]}px)`;
    }
  }

  #handle(side, kind) {
    const [verb, symbol] = KINDS[kind];
    const name = `${verb} the ${side} hand`;
    const button = element("button", { className: kind, title: name, ariaLabel: name, tabIndex: -1 }, symbol);
    const dragOf = (event) => (this.#drags[side]?.pointer === event.pointerId ? this.#drags[side] : null);
    button.onpointerdown = (event) => {
      if (event.button !== 0) return;
      button.setPointerCapture(event.pointerId);
      this.#drags[side] = { pointer: event.pointerId, pixel: [event.clientX, event.clientY], moveM: STILL, turnRad: STILL };
    };
    button.onpointermove = (event) => dragOf(event) && this.#follow(side, kind, event);
    button.onlostpointercapture = (event) => dragOf(event) && delete this.#drags[side];
    button.oncontextmenu = (event) => event.preventDefault(); // a finger that rests on it opens one
    return button;
  }

  #follow(side, kind, event) {
    const [drag, { orbit }] = [this.#drags[side], this.view];
    const pixel = [event.clientX, event.clientY];
    const [rightPx, downPx] = plus(pixel, drag.pixel, -1);
    drag.pixel = pixel;
    const { right, up, ahead } = orbit.axes;
    const metresPerPx = orbit.metresPerPxAt(this.#pinchOf(side));
    const upwardsM = (foreshortening) => (-downPx * metresPerPx) / Math.max(foreshortening, LEAST_FORESHORTENING);
    if (kind === "slide") {
      const away = [-right[1], right[0], 0];
      drag.moveM = plus(plus(drag.moveM, right, rightPx * metresPerPx), away, upwardsM(-ahead[2]));
    } else if (kind === "lift") {
      drag.moveM = plus(drag.moveM, UP, upwardsM(up[2]));
    } else {
      const axis = event.shiftKey ? [-right[1], right[0], 0] : [0, 0, -1];
      drag.turnRad = plus(plus(drag.turnRad, axis, rightPx * TURN_RAD_PER_PX), right, -downPx * TURN_RAD_PER_PX);
    }
  }
}
