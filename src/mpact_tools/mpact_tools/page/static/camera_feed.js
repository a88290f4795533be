// The head camera's pictures, each as soon as it exists. The next is asked for once this one shows.

import { keepOpen } from "./link.js";

export class CameraFeed {
  /** The newest picture: an image that has been decoded, or null. */
  picture = null;
  #shownMs = -Infinity;

  constructor(shown) {
    const take = async (jpeg) => {
      const picture = Object.assign(new Image(), { src: `data:image/jpeg;base64,${jpeg}` });
      await picture.decode();
      [this.picture, this.#shownMs] = [picture, performance.now()];
      shown.src = picture.src;
      ask("next");
    };
    const ask = keepOpen("/camera", () => ask("next"), take);
  }

  get ageS() {
    return (performance.now() - this.#shownMs) / 1000;
  }
}
