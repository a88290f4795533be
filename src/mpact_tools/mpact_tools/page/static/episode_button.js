// The one button for episodes, on whichever device: a press begins, the next keeps, a long one discards.

const DISCARD_MS = 1000;

export class EpisodeButton {
  #pressedMs = null; // while it is down during an episode
  #asked = null;

  constructor(isRecording) {
    this.isRecording = isRecording;
  }

  press() {
    if (this.isRecording()) this.#pressedMs = performance.now();
    else this.#asked = "begin";
  }

  release() {
    if (this.#pressedMs !== null) this.#asked = this.#isHeldLong ? "discard" : "keep";
    this.cancel();
  }

  /** For a press whose end will never be seen. */
  cancel() {
    this.#pressedMs = null;
  }

  /** What it has asked for since the last call, or null. */
  take() {
    if (this.#isHeldLong) this.release();
    const asked = this.#asked;
    this.#asked = null;
    return asked;
  }

  get label() {
    if (this.#pressedMs !== null) return "Hold on to discard";
    return this.isRecording() ? "Keep (hold to discard)" : "Begin an episode";
  }

  get #isHeldLong() {
    return this.#pressedMs !== null && performance.now() - this.#pressedMs > DISCARD_MS;
  }
}
