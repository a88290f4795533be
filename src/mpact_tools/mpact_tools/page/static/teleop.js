// Teleoperation: gathers what the devices ask for, and sends it.
//
// A device's `read(wish, seconds)` adds to a wish, whose fields mpact_tools/teleop/wishes.py describes.
// One wish is under way at a time, so none can pile up behind a slow link.

import { CameraFeed } from "./camera_feed.js";
import { assign, byId, say, show } from "./elements.js";
import { EpisodeButton } from "./episode_button.js";
import { GamepadInput } from "./gamepad.js";
import { Handles } from "./handles.js";
import { Headset } from "./headset.js";
import { keepOpen } from "./link.js";
import { PanelInput } from "./panel_input.js";

const SEND_MS = 30;
const LONGEST_STEP_S = 0.1; // a stick that was held through a stall has not moved the hand all that time

export class Teleop {
  /** The server's last answer, or null while there is none. */
  state = null;
  #isAnswered = false;
  #sentMs = 0;

  constructor(link, view) {
    document.body.classList.add("teleop");
    this.link = link;
    this.camera = new CameraFeed(byId("picture"));
    this.episodeButton = new EpisodeButton(() => Boolean(this.state?.episode?.is_recording));
    this.handles = new Handles(view);
    this.panel = new PanelInput(this.episodeButton);
    this.gamepad = new GamepadInput(this);
    this.headset = new Headset(this);

    const hear = (state) => {
      this.state = state;
      this.#isAnswered = true;
      this.show();
    };
    const lose = () => {
      this.state = null;
      this.#isAnswered = false;
      this.show();
    };
    this.sendWish = keepOpen("/teleop", () => (this.#isAnswered = true), hear, lose);
    // In a headset its own frames set the pace, but they end when it is taken off.
    setInterval(() => this.headset.isTracking || this.send(), SEND_MS + 3);

    const letGo = () => {
      this.handles.letGo();
      this.panel.letGo();
      this.episodeButton.cancel();
    };
    addEventListener("blur", letGo); // the end of a press would go to another window
    document.addEventListener("visibilitychange", letGo);
  }

  /** Sends a wish, if one is due. */
  send() {
    const nowMs = performance.now();
    if (!this.#isAnswered || nowMs - this.#sentMs < SEND_MS) return;
    const seconds = Math.min((nowMs - this.#sentMs) / 1000, LONGEST_STEP_S);
    const wish = { hands: {}, is_attended: true };
    if (this.headset.isOn) {
      this.headset.read(wish);
    } else if (document.hidden) {
      wish.is_attended = false;
    } else {
      for (const device of [this.gamepad, this.handles, this.panel]) device.read(wish, seconds);
    }
    wish.episode = this.episodeButton.take();
    [this.#isAnswered, this.#sentMs] = [false, nowMs];
    this.sendWish(wish);
  }

  /** Brings the panel up to date. `isReady` says whether the robot takes commands. */
  show(isReady = this.isReady) {
    this.isReady = isReady;
    const { state } = this;
    const canMove = Boolean(isReady && state);
    show("teleop", state);
    show("moving", canMove);
    say("teleop-note", canMove && state.note);
    this.handles.show(canMove);
    if (!state) return;
    this.panel.show(state);
    this.gamepad.show();
    show("episode-section", state.episode);
    if (state.episode) {
      const { instruction, is_recording, seconds, kept, note } = state.episode;
      say("episode-instruction", instruction);
      say("episode-progress", is_recording ? `Recording, ${Math.floor(seconds)} s` : `${kept} kept. ${note}`);
      assign(byId("episode"), { textContent: this.episodeButton.label, className: is_recording ? "recording" : "primary" });
    }
  }
}
