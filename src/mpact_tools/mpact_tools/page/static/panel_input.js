// The panel's controls for the fingers, the base and episodes. Each acts only while it is held.

import { SIDES } from "./device_parts.js";
import { assign, byId, say, show } from "./elements.js";

/** What each of the base's buttons asks for. A headset shows the same ones. */
export const BASE_BUTTONS = {
  "Turn left": { walk: [0, 0, 1] },
  Forward: { walk: [1, 0, 0] },
  "Turn right": { walk: [0, 0, -1] },
  Higher: { rise: 1 },
  Left: { walk: [0, 1, 0] },
  Back: { walk: [-1, 0, 0] },
  Right: { walk: [0, -1, 0] },
  Lower: { rise: -1 },
};
const SLIDER_HELD_MS = 1000; // for the fingers to get there, before it shows their own opening again
const PRESSING_KEYS = [" ", "Enter"];

/** Follows a button under a pointer, or under Space or Enter. `onCancel` is for a press that is lost. */
function whileHeld(button, onPress, onRelease, onCancel = onRelease) {
  button.onpointerdown = (event) => {
    if (event.button !== 0) return;
    button.setPointerCapture(event.pointerId);
    onPress();
  };
  button.onpointerup = onRelease;
  button.onlostpointercapture = button.onblur = button.oncontextmenu = onCancel;
  button.onkeydown = (event) => {
    if (PRESSING_KEYS.includes(event.key) && !event.repeat) onPress();
  };
  button.onkeyup = (event) => {
    if (PRESSING_KEYS.includes(event.key)) onRelease();
  };
}

export class PanelInput {
  #base = null;
  #openings = {}; // by side, those that have yet to be sent
  #slidMs = { left: -Infinity, right: -Infinity };

  constructor(episodeButton) {
    whileHeld(byId("episode"), () => episodeButton.press(), () => episodeButton.release(), () => episodeButton.cancel());
    for (const [label, base] of Object.entries(BASE_BUTTONS)) {
      const button = byId("base-buttons").appendChild(document.createElement("button"));
      Object.assign(button, { textContent: label, className: base.rise ? "rise" : "" });
      const letGo = () => {
        if (this.#base === base) this.#base = null;
      };
      whileHeld(button, () => (this.#base = base), letGo);
    }
    for (const side of SIDES) {
      byId(`${side}-opening`).oninput = (event) => {
        this.#openings[side] = event.target.valueAsNumber;
        this.#slidMs[side] = performance.now();
      };
    }
  }

  read(wish) {
    if (this.#base) wish.base = this.#base;
    for (const [side, opening] of Object.entries(this.#openings)) wish.hands[side] = { ...wish.hands[side], opening };
    this.#openings = {};
  }

  letGo() {
    this.#base = null;
  }

  show({ openings, height_m }) {
    show("fingers", SIDES.some((side) => side in openings));
    for (const side of SIDES) {
      if (side in openings && performance.now() - this.#slidMs[side] > SLIDER_HELD_MS) {
        assign(byId(`${side}-opening`), { valueAsNumber: Number(openings[side].toFixed(2)) });
      }
    }
    for (const button of document.querySelectorAll("#base-buttons .rise")) assign(button, { hidden: height_m === null });
    say("height", height_m && `Pelvis at ${height_m.toFixed(2)} m`);
  }
}
