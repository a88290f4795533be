// The robot and what it has seen. It is drawn only when something has changed.

import { freePlace } from "./label_places.js";
import { Orbit, plus } from "./orbit.js";
import { Renderer } from "./renderer.js";

const COLOURS = {
  light: [0.8, 0.82, 0.85], dark: [0.24, 0.26, 0.3], surface: [0.84, 0.78, 0.68], obstacle: [0.5, 0.56, 0.64],
  leader: "#5d6b7a", chosen: "#f08000", other: "#1f62d099",
};
const MESH_UNIT_M = 1e-4;
const SLAB_M = 0.02;
const FOLLOW_SLACK_M = 0.15; // the view moves only once the robot is this far from its middle
const FOLLOW_SLACK_RAD = 0.15;
const OVER_SHOULDERS = { target: [0.3, 0, 0.85], azimuthRad: Math.PI, elevationRad: 1.05, distanceM: 1.7 };
const CLICK_PX = 5;
const OBJECT_REACH_PX = 20;
const TRUNK_HEIGHTS_M = [-0.6, -0.4, -0.2, 0, 0.2, 0.4, 0.5];
const WALK_RANGE_M = [0.3, 10];
const DRAWING_SHARE = 0.25; // of the time, at most: without a GPU, drawing would starve the stack
const LONGEST_REST_MS = 1000;

const decoded = (base64) => Uint8Array.from(atob(base64), (letter) => letter.charCodeAt(0)).buffer;
const moved = (pose, [x, y, z]) => [0, 1, 2].map((row) => pose[row] * x + pose[4 + row] * y + pose[8 + row] * z + pose[12 + row]);

function topOf({ outline, top }) {
  const middle = (axis) => (Math.min(...outline.map((c) => c[axis])) + Math.max(...outline.map((c) => c[axis]))) / 2;
  return [middle(0), middle(1), top];
}

/** Whether a point is over an anticlockwise convex outline. */
function isOver(outline, [x, y]) {
  return outline.every(([fromX, fromY], index) => {
    const [toX, toY] = outline[(index + 1) % outline.length];
    return (toX - fromX) * (y - fromY) >= (toY - fromY) * (x - fromX);
  });
}

/** The corners and triangles of upright walls on a convex outline, with a lid at `lidM`. */
function prism(outline, baseM, topM, lidM) {
  const corners = outline.flatMap(([x, y]) => [x, y, baseM, x, y, topM, x, y, lidM]);
  const triangles = outline.flatMap((_, index) => {
    const [one, next] = [3 * index, 3 * ((index + 1) % outline.length)];
    return [one, next, next + 1, one, next + 1, one + 1, 2, one + 2, next + 2];
  });
  return [new Float32Array(corners), new Uint16Array(triangles)];
}

export class View {
  orbit = new Orbit();
  #renderer = null;
  #links = [];
  #things = [];
  #labels = new Map();
  #news = { poses: null, arrows: null, scene: { surfaces: [], objects: [] } };
  #isDue = false;
  #isBusy = false;
  #drawHandles = null;
  #followedRad = 0; // the heading that the view has turned with

  /** `clicks` has onObject(id), onSurface() and onFloor(distanceM, turnDeg). */
  constructor(section, clicks) {
    [this.solids, this.lines] = section.querySelectorAll("canvas");
    this.labelLayer = section.querySelector("#labels");
    this.insets = section.querySelectorAll("#camera, .facts, #legend");
    this.clicks = clicks;
    try {
      this.#renderer = new Renderer(this.solids);
    } catch {
      section.querySelector("#hint").textContent = "This browser has no WebGL 2, so the robot is not drawn.";
    }
    this.#followPointers();
    new ResizeObserver(() => this.#redraw()).observe(section);
  }

  update(changed) {
    Object.assign(this.#news, changed);
    if (changed.meshes && this.#renderer) this.#buildRobot(changed.meshes);
    if (changed.scene && this.#renderer) this.#buildScene(changed.scene);
    if (changed.scene) this.#buildLabels(changed.scene.objects);
    if (["meshes", "scene", "poses", "arrows"].some((topic) => topic in changed)) this.#redraw();
  }

  /** For teleoperation: the view turns with the robot, and has handles in place of labels. */
  lookOverShoulders(drawHandles) {
    this.#drawHandles = drawHandles;
    Object.assign(this.orbit, OVER_SHOULDERS);
    this.#redraw();
  }

  /** Where in the world a point of one of the robot's links is. */
  pointOn(link, point) {
    return moved(this.#news.poses[link], point);
  }

  /** A vector of the world in the robot's level axes: ahead, to its left and up. */
  alongHeading([x, y, z]) {
    const [cos, sin] = [Math.cos(this.#headingRad), Math.sin(this.#headingRad)];
    return [cos * x + sin * y, cos * y - sin * x, z];
  }

  get #headingRad() {
    const [x, y] = this.#news.poses.pelvis;
    return Math.atan2(y, x);
  }

  #buildRobot(meshes) {
    this.#renderer.discard(this.#links);
    this.#links = meshes.map(({ link, is_dark, vertices, triangles }) => {
      const looks = { colour: is_dark ? COLOURS.dark : COLOURS.light, unit: MESH_UNIT_M };
      const arrays = [new Int16Array(decoded(vertices)), new Uint16Array(decoded(triangles))];
      return { ...this.#renderer.shape(...arrays, looks), link };
    });
  }

  #buildScene({ surfaces, objects, obstacles }) {
    const renderer = this.#renderer;
    renderer.discard(this.#things);
    this.#things = [
      ...surfaces.map(({ outline, top }) => renderer.shape(...prism(outline, top - SLAB_M, top, top), { colour: COLOURS.surface })),
      ...objects.map(({ outline, base, top, inner_floor, colour }) => {
        const lidM = Math.max(inner_floor ?? top, base + 0.003);
        return renderer.shape(...prism(outline, base, top, lidM), { colour: colour.map((value) => value / 255) });
      }),
      renderer.shape(new Float32Array(obstacles), null, { colour: COLOURS.obstacle, kind: "points" }),
    ];
  }

  /** An object keeps its button from look to look, so that no click falls between two. */
  #buildLabels(objects) {
    for (const [id, button] of this.#labels) {
      if (!objects.some((thing) => thing.id === id)) {
        button.remove();
        this.#labels.delete(id);
      }
    }
    for (const { id, label } of objects) {
      if (!this.#labels.has(id)) {
        this.#labels.set(id, this.labelLayer.appendChild(document.createElement("button")));
        Object.assign(this.#labels.get(id), { hidden: true, onclick: () => this.clicks.onObject(id) });
      }
      this.#labels.get(id).textContent = label;
    }
  }

  #redraw() {
    this.#isDue = true;
    if (this.#isBusy) return;
    this.#isBusy = true;
    requestAnimationFrame(async () => {
      this.#isDue = false;
      const beganMs = performance.now();
      this.#draw();
      await this.#renderer?.finished();
      setTimeout(() => {
        this.#isBusy = false;
        if (this.#isDue) this.#redraw();
      }, Math.min((performance.now() - beganMs) * (1 / DRAWING_SHARE - 1), LONGEST_REST_MS));
    });
  }

  #draw() {
    const { poses } = this.#news;
    const orbit = this.orbit;
    [orbit.widthPx, orbit.heightPx] = [this.lines.clientWidth, this.lines.clientHeight];
    if (!poses) return;
    const density = Math.min(devicePixelRatio, 2);
    const [width, height] = [Math.round(density * orbit.widthPx), Math.round(density * orbit.heightPx)];
    for (const canvas of [this.solids, this.lines]) {
      if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
    }
    this.#follow(moved(poses.pelvis, [0.2, 0, 0]));
    if (this.#drawHandles) this.#turnWithRobot();
    for (const link of this.#links) link.pose = poses[link.link];
    const pelvis = moved(poses.pelvis, [0, 0, 0]);
    this.#renderer?.draw([...this.#links, ...this.#things], orbit.screenFromWorld, orbit.eye, pelvis);

    const pen = this.lines.getContext("2d");
    pen.reset();
    pen.scale(density, density);
    this.#drawArrows(pen);
    if (this.#drawHandles) this.#drawHandles();
    else this.#placeLabels(pen);
  }

  #turnWithRobot() {
    const turned = this.#headingRad - this.#followedRad;
    const turnedRad = Math.atan2(Math.sin(turned), Math.cos(turned));
    const stepRad = Math.sign(turnedRad) * Math.max(Math.abs(turnedRad) - FOLLOW_SLACK_RAD, 0);
    this.#followedRad += stepRad;
    this.orbit.azimuthRad += stepRad;
  }

  #follow([x, y]) {
    const { target } = this.orbit;
    const awayM = Math.hypot(x - target[0], y - target[1]);
    if (awayM > FOLLOW_SLACK_M) {
      this.orbit.target = plus(target, [x - target[0], y - target[1], 0], 1 - FOLLOW_SLACK_M / awayM);
    }
  }

  #drawArrows(pen) {
    const { arrows, poses } = this.#news;
    if (!arrows) return;
    const pixelOf = (point) => this.orbit.pixelOf(moved(poses.torso_link, point));
    const arrow = (motion, strokeStyle, lineWidth) => {
      const [tail, tip] = [pixelOf(arrows.from), pixelOf(plus(arrows.from, motion))];
      if (!tail || !tip) return;
      const angle = Math.atan2(tail[1] - tip[1], tail[0] - tip[0]);
      const barb = (side) => plus(tip, [Math.cos(angle + side), Math.sin(angle + side)], 9);
      stroke(pen, [tail, tip, barb(0.5), tip, barb(-0.5)], { strokeStyle, lineWidth });
    };
    for (const motion of arrows.others) arrow(motion, COLOURS.other, 1.5);
    arrow(arrows.chosen, COLOURS.chosen, 3.5);
  }

  /** Each label goes to the nearest place where it covers no object, no label and not the body. */
  #placeLabels(pen) {
    const { scene, poses } = this.#news;
    const orbit = this.orbit;
    const anchors = scene.objects.map((thing) => orbit.pixelOf(topOf(thing)));
    const body = TRUNK_HEIGHTS_M.map((heightM) => orbit.pixelOf(moved(poses.pelvis, [0, 0, heightM])));
    const corner = this.lines.getBoundingClientRect();
    const insets = [...this.insets].map((inset) => inset.getBoundingClientRect());
    const taken = [
      ...[...anchors, ...body].filter(Boolean).map(([x, y]) => ({ x, y, width: orbit.heightPx / 12, height: orbit.heightPx / 12 })),
      ...insets.map(({ x, y, width, height }) => ({ x: x - corner.x + width / 2, y: y - corner.y + height / 2, width, height })),
    ];
    scene.objects.forEach(({ id }, index) => {
      const [button, anchor] = [this.#labels.get(id), anchors[index]];
      button.hidden = false;
      const size = { width: button.offsetWidth, height: button.offsetHeight };
      const place = anchor && freePlace(anchor, size, taken, orbit);
      button.hidden = !place;
      if (!place) return;
      taken.push(place);
      button.style.transform = `translate(${place.x}px, ${place.y}px) translate(-50%, -50%)`;
      stroke(pen, [anchor, [place.x, place.y]], { strokeStyle: COLOURS.leader, lineWidth: 1 });
    });
  }

  #followPointers() {
    const pointers = new Map();
    let draggedPx = 0;
    const spreadPx = () => Math.hypot(...plus(...pointers.values(), -1));
    this.lines.onpointerdown = (event) => {
      draggedPx = pointers.size ? Infinity : 0;
      pointers.set(event.pointerId, [event.offsetX, event.offsetY]);
      this.lines.setPointerCapture(event.pointerId);
    };
    this.lines.onpointermove = (event) => {
      if (!pointers.has(event.pointerId)) return;
      const pixel = [event.offsetX, event.offsetY];
      const step = plus(pixel, pointers.get(event.pointerId), -1);
      const isPinch = pointers.size === 2;
      const beforePx = isPinch && spreadPx();
      pointers.set(event.pointerId, pixel);
      draggedPx += Math.hypot(...step);
      if (isPinch) this.orbit.zoom((beforePx + 1) / (spreadPx() + 1));
      else this.orbit.turn(...step);
      this.#redraw();
    };
    this.lines.onpointercancel = (event) => pointers.delete(event.pointerId);
    this.lines.onpointerup = (event) => {
      if (pointers.delete(event.pointerId) && draggedPx < CLICK_PX) this.#click([event.offsetX, event.offsetY]);
    };
    this.lines.onwheel = (event) => {
      event.preventDefault();
      this.orbit.zoom(Math.exp(event.deltaY / 800));
      this.#redraw();
    };
  }

  #click(pixel) {
    const { scene, poses } = this.#news;
    const orbit = this.orbit;
    if (!poses || this.#drawHandles) return;
    const missPx = (thing) => Math.hypot(...plus(orbit.pixelOf(topOf(thing)) ?? [Infinity, 0], pixel, -1));
    const isHit = ({ outline, top }) => {
      const point = orbit.pointAt(pixel, top);
      return point && isOver(outline, point);
    };
    const near = scene.objects.filter((thing) => missPx(thing) < OBJECT_REACH_PX || isHit(thing));
    const spot = orbit.pointAt(pixel, 0);
    if (near.length) {
      this.clicks.onObject(near.sort((one, other) => missPx(one) - missPx(other))[0].id);
    } else if (scene.surfaces.some(isHit)) {
      this.clicks.onSurface();
    } else if (spot) {
      const [aheadM, leftM] = this.alongHeading(plus(spot, moved(poses.pelvis, [0, 0, 0]), -1));
      const distanceM = Math.hypot(aheadM, leftM);
      const turnDeg = (Math.atan2(leftM, aheadM) * 180) / Math.PI;
      if (distanceM >= WALK_RANGE_M[0] && distanceM <= WALK_RANGE_M[1]) this.clicks.onFloor(distanceM, turnDeg);
    }
  }
}

function stroke(pen, pixels, style) {
  Object.assign(pen, { lineCap: "round", lineJoin: "round", ...style });
  pen.beginPath();
  for (const pixel of pixels) pen.lineTo(...pixel);
  pen.stroke();
}
