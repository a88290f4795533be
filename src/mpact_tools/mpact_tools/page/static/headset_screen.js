// What a headset shows: a screen that stands in the room, with the head camera, the status and buttons.
// It does not follow the head, since a picture that did but came late would make people sick.

import { byId } from "./elements.js";
import { BASE_BUTTONS } from "./panel_input.js";
import { linkedProgram } from "./renderer.js";

const [WIDTH_PX, HEIGHT_PX] = [1024, 880];
const [WIDTH_M, HEIGHT_M, DISTANCE_M] = [1.536, 1.32, 1.3];
const PICTURE = { x: 0, y: 100, width: 1024, height: 576 };
const [BUTTON_GAP_PX, BUTTON_HEIGHT_PX] = [8, 90];
const BASE_ROW = ["Turn left", "Left", "Forward", "Back", "Right", "Turn right", "Lower", "Higher"];
const COLOURS = { back: "#1d2733", text: "#fff", faint: "#b9c4d0", button: "#3b4a5c", red: "#cf2229", blue: "#1f62d0", green: "#17804a" };

const VERTEX_SHADER = `#version 300 es
uniform mat4 projection, eyeFromRoom;
out vec2 share;
void main() {
  share = vec2(gl_VertexID % 2, gl_VertexID / 2);
  vec2 place = (share - 0.5) * vec2(${WIDTH_M}, -${HEIGHT_M});
  gl_Position = projection * eyeFromRoom * vec4(place, -${DISTANCE_M}, 1);
}`;
const FRAGMENT_SHADER = `#version 300 es
precision mediump float;
uniform sampler2D screen;
in vec2 share;
out vec4 pixel;
void main() { pixel = texture(screen, share); }`;

const firstOffered = (...buttons) => buttons.find(({ isOffered }) => isOffered) ?? {};

/** Gives each of a row's buttons its box. */
function laidOut(buttons, row) {
  const width = (WIDTH_PX - BUTTON_GAP_PX) / buttons.length - BUTTON_GAP_PX;
  const y = PICTURE.y + PICTURE.height + BUTTON_GAP_PX + row * (BUTTON_HEIGHT_PX + BUTTON_GAP_PX);
  return buttons.map((button, index) => ({ ...button, x: BUTTON_GAP_PX + index * (width + BUTTON_GAP_PX), y, width }));
}

export class HeadsetScreen {
  #pen = Object.assign(document.createElement("canvas"), { width: WIDTH_PX, height: HEIGHT_PX }).getContext("2d");
  #painted = { picture: null, rest: "" };

  constructor(session, teleop) {
    Object.assign(this, { session, teleop });
    const gl = (this.gl = document.createElement("canvas").getContext("webgl2", { xrCompatible: true }));
    this.layer = new XRWebGLLayer(session, gl);
    session.updateRenderState({ baseLayer: this.layer });
    this.program = linkedProgram(gl, VERTEX_SHADER, FRAGMENT_SHADER);
    gl.bindTexture(gl.TEXTURE_2D, gl.createTexture());
    gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_MIN_FILTER, gl.LINEAR);
  }

  /** The pixel that a ray points at, or null. A ray runs along the -z of its matrix. */
  spotOf(matrix) {
    const along = (matrix[14] + DISTANCE_M) / matrix[10];
    const [x, y] = [0, 1].map((axis) => matrix[12 + axis] - along * matrix[8 + axis]);
    const isOnIt = along > 0 && Math.abs(x) < WIDTH_M / 2 && Math.abs(y) < HEIGHT_M / 2;
    return isOnIt ? [(0.5 + x / WIDTH_M) * WIDTH_PX, (0.5 - y / HEIGHT_M) * HEIGHT_PX].map(Math.round) : null;
  }

  buttonAt(spot) {
    const isWithin = (value, least, size) => least <= value && value <= least + size;
    return spot && this.#buttons.find(({ x, y, width }) => isWithin(spot[0], x, width) && isWithin(spot[1], y, BUTTON_HEIGHT_PX));
  }

  /** Call it in the session's frame. */
  draw(viewer, { spots, clutched, problem, isBlind }) {
    const { gl, layer, program } = this;
    const { picture } = this.teleop.camera;
    const contents = { ...this.#words(problem, isBlind), buttons: this.#buttons, spots, clutched, isBlind };
    const rest = JSON.stringify(contents);
    if (picture !== this.#painted.picture || rest !== this.#painted.rest) {
      this.#painted = { picture, rest };
      this.#paint(picture, contents);
      gl.texImage2D(gl.TEXTURE_2D, 0, gl.RGBA, gl.RGBA, gl.UNSIGNED_BYTE, this.#pen.canvas);
    }
    gl.bindFramebuffer(gl.FRAMEBUFFER, layer.framebuffer);
    gl.clearColor(0.05, 0.06, 0.08, 1);
    gl.clear(gl.COLOR_BUFFER_BIT);
    for (const view of viewer.views) {
      const { x, y, width, height } = layer.getViewport(view);
      gl.viewport(x, y, width, height);
      gl.uniformMatrix4fv(gl.getUniformLocation(program, "projection"), false, view.projectionMatrix);
      gl.uniformMatrix4fv(gl.getUniformLocation(program, "eyeFromRoom"), false, view.transform.inverse.matrix);
      gl.drawArrays(gl.TRIANGLE_STRIP, 0, 4);
    }
  }

  /** A button that cannot work now leaves a gap, so that no other slides under a ray. */
  get #buttons() {
    const { episodeButton, link, state, isReady } = this.teleop;
    const ofPage = (id) => ({ name: byId(id).textContent, onPress: () => byId(id).click(), isOffered: !byId(id).closest("[hidden]") });
    const episode = {
      name: "episode",
      label: episodeButton.label,
      colour: state?.episode?.is_recording ? COLOURS.green : COLOURS.blue,
      isOffered: Boolean(state?.episode),
      onPress: () => episodeButton.press(),
      onRelease: () => episodeButton.release(),
      onCancel: () => episodeButton.cancel(),
    };
    const commands = [
      { name: "Stop", colour: COLOURS.red, onPress: link.stop, isOffered: true },
      episode,
      firstOffered(ofPage("resume"), ofPage("raise-hands")),
      firstOffered(ofPage("reset"), ofPage("stand-up")),
    ];
    const canMove = (base) => Boolean(isReady && state && (base.walk || state.height_m !== null));
    const walking = BASE_ROW.map((name) => ({ name, base: BASE_BUTTONS[name], isOffered: canMove(BASE_BUTTONS[name]) }));
    return [...laidOut(commands, 0), ...laidOut(walking, 1)].filter(({ isOffered }) => isOffered);
  }

  #words(problem, isBlind) {
    const shown = (id) => (byId(id).closest("[hidden]") ? "" : byId(id).textContent);
    const help = "Hold the grip button, or curl your ring and little finger, to move an arm.";
    const advice = isBlind ? "No picture comes from the camera, so the robot is held." : shown("refusal") || shown("teleop-note") || problem || help;
    return { headline: shown("headline"), advice: this.teleop.isReady ? advice : shown("advice"), episode: shown("episode-progress") };
  }

  #paint(picture, { headline, advice, episode, buttons, spots, clutched, isBlind }) {
    const pen = this.#pen;
    const fill = (colour, ...box) => {
      pen.fillStyle = colour;
      pen.fillRect(...box);
    };
    const write = (text, x, y, sizePx, textAlign, widestPx, fillStyle = COLOURS.text) => {
      Object.assign(pen, { font: `${sizePx}px system-ui, sans-serif`, textAlign, textBaseline: "middle", fillStyle });
      pen.fillText(text, x, y, widestPx);
    };
    fill(COLOURS.back, 0, 0, WIDTH_PX, HEIGHT_PX);
    if (picture) {
      const width = Math.min((PICTURE.height * picture.width) / picture.height, PICTURE.width);
      pen.globalAlpha = isBlind ? 0.25 : 1;
      pen.drawImage(picture, (WIDTH_PX - width) / 2, PICTURE.y, width, (width * picture.height) / picture.width);
      pen.globalAlpha = 1;
    }
    write(headline, 16, 32, 34, "left", 600);
    write(episode, WIDTH_PX - 16, 32, 26, "right", 380);
    write(advice, 16, 74, 24, "left", WIDTH_PX - 32, COLOURS.faint);
    for (const side of clutched) fill(COLOURS.green, side === "left" ? 0 : WIDTH_PX - 14, PICTURE.y, 14, PICTURE.height);
    for (const { name, label, colour, x, y, width } of buttons) {
      fill(colour ?? COLOURS.button, x, y, width, BUTTON_HEIGHT_PX);
      write(label ?? name, x + width / 2, y + BUTTON_HEIGHT_PX / 2, 24, "center", width - 12);
    }
    for (const [x, y] of spots) {
      fill(COLOURS.back, x - 9, y - 9, 18, 18);
      fill(COLOURS.text, x - 6, y - 6, 12, 12);
    }
  }
}
