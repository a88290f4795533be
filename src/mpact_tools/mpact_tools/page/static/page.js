// The status, the commands and the controls.

import { assign, byId, element, say, show } from "./elements.js";
import { Link } from "./link.js";
import { Teleop } from "./teleop.js";
import { View } from "./view.js";

const PLATFORMS = { in_process: "Simulation", simulator: "Simulation", emulator: "Emulated G1", real: "Real G1" };
const NOT_LIVE = {
  connecting: ["Connecting", "Waiting for the robot's state."],
  silent: ["Not live: the robot does not answer", "This is how it last was. Stop still works: it is repeated until it is confirmed."],
  lost: ["Not live: the stack has ended or cannot be reached", "This page reconnects by itself."],
};
const SLIDER_HELD_MS = 500; // after a move, before it shows the robot's own amount again
const SLIDER_SEND_MS = 100;
const REFUSAL_SHOWN_MS = 8000;

const news = { history: [], offer: { skills: [], controls: [] }, status: { steering: {} } };
const sliders = new Map();
let refusalTimer;
let teleop = null;
let lastFailure = 0; // the number of the newest command that has failed
let sentText = "";
const uncheckedLabels = []; // of clicked things: in the draft, while the robot looks for their names

const link = new Link(onNews);
byId("stop").onclick = link.stop;
byId("stop").onpointerdown = link.stop; // a finger that slides off the button has still meant it
addEventListener("keydown", (event) => event.key === "Escape" && link.stop(), { capture: true });

const view = new View(byId("view"), {
  onObject: nameThing,
  onSurface: () => addWords("table"),
  onFloor: draftWalk,
});
byId("instruct").onsubmit = (event) => {
  event.preventDefault();
  const text = byId("draft").value.trim();
  if (text && order({ do: "instruct", text })) {
    sentText = byId("draft").value;
    byId("draft").select(); // typing replaces it, and Enter repeats it
  }
};
byId("resume").onclick = () => order({ do: "resume", stop_presses: link.stopPresses });
byId("reset").onclick = byId("stand-up").onclick = () => order({ do: "reset" });
byId("push").onclick = () => order({ do: "push" });
byId("raise-hands").onclick = () => order({ do: "raise_hands" });
byId("camera").onclick = () => byId("camera").classList.toggle("large");
byId("release").onclick = () => {
  const zeros = Object.keys(news.status.steering).map((name) => [name, 0]);
  order({ do: "steer", amounts: Object.fromEntries(zeros) });
};

function order(message) {
  const isSent = link.state === "live" && link.send(message);
  showRefusal(isSent ? "" : "Not sent, because the robot is not live");
  return isSent;
}

function onNews(changed, replies) {
  Object.assign(news, changed);
  for (const reply of replies) {
    if (reply.to === "name") replaceLabel(uncheckedLabels.shift(), reply.words);
    if (reply.refusal) showRefusal(reply.refusal);
  }
  if (link.state !== "live") uncheckedLabels.length = 0;
  if (changed.offer?.is_teleop) teleop ??= new Teleop(link, view);
  if (changed.offer) buildControls();
  if (changed.history) showHistory();
  if (changed.picture) byId("picture").src = `data:image/jpeg;base64,${changed.picture}`;
  showStatus();
  showWhatCanWork();
  showSteering();
  view.update(changed);
}

function showRefusal(text) {
  say("refusal", text);
  byId("outcome").scrollTop = 0;
  clearTimeout(refusalTimer);
  refusalTimer = setTimeout(() => say("refusal", ""), REFUSAL_SHOWN_MS);
}

function showStatus() {
  const { status, offer } = news;
  let { tone, headline, advice } = status;
  if (link.state !== "live") [tone, headline, advice] = ["lost", ...NOT_LIVE[link.state]];
  const isG1 = ["real", "emulator"].includes(offer.platform);
  // A G1's driver outlives the stack, and keeps the robot standing.
  if (link.state === "lost" && isG1 && status.is_armed) advice = `The robot may still be armed: see the terminal. ${advice}`;
  if (link.isStopping) {
    headline = link.state === "live" ? "Stopping" : "Not live: Stop is not confirmed yet";
    advice = "It is repeated until the robot confirms it.";
    if (offer.platform === "real") advice += " Press F2 on the remote too.";
    tone = link.state === "live" ? "stopped" : "lost";
  }
  assign(document.body.dataset, { tone });
  assign(document, { title: `${headline} · mpact` });
  assign(byId("headline"), { textContent: headline });
  assign(byId("advice"), { textContent: advice });

  const hasBattery = isG1 && status.battery_share !== null;
  say("platform", PLATFORMS[offer.platform]);
  assign(byId("platform"), { className: offer.platform ?? "" });
  say("battery", hasBattery ? `Battery ${Math.round(100 * status.battery_share)}%` : "");
  say("blindness", news.has_picture === false ? "No picture comes from the camera" : news.blindness);
  show("camera", news.has_picture && (teleop?.camera ?? news).picture);
  show("legend", news.arrows);
}

function showWhatCanWork() {
  const { status, offer } = news;
  const isLive = link.state === "live" && !link.isStopping;
  const isReady = isLive && status.takes_commands;
  const isSimulator = ["simulator", "in_process"].includes(offer.platform);
  const canReset = isLive && (isSimulator || offer.platform === "emulator");
  const isAtFault = isLive && ["fault", "stopped"].includes(status.tone);
  // The draft stays through a break in the link, so that no typing is lost.
  show("instruct", offer.takes_instructions && status.takes_commands);
  const isNaming = uncheckedLabels.length > 0;
  assign(byId("instruct").querySelector("button"), {
    disabled: !isReady || isNaming,
    textContent: isNaming ? "Looking" : "Do it",
  });
  show("recover", isAtFault);
  show("resume", status.can_resume);
  show("stand-up", canReset);
  show("skills-section", isReady && offer.skills.length);
  show("steering-section", isReady && offer.controls.length);
  show("simulator-section", canReset && !isAtFault && !teleop?.state?.episode?.is_recording);
  show("push", isSimulator && !teleop);
  teleop?.show(Boolean(isReady));
  for (const cancel of document.querySelectorAll(".commands button")) assign(cancel, { hidden: !isLive });
  for (const button of byId("skills").children) {
    assign(button, { ariaPressed: String(button.value === status.playing) });
  }
}

function showHistory() {
  const isPinned = (command, index) => index === 0 || command.phase === "running";
  const earlier = news.history.filter((command, index) => !isPinned(command, index));
  byId("latest").replaceChildren(...news.history.filter(isPinned).map(commandCard));
  byId("earlier").replaceChildren(...earlier.map(commandCard));
  show("earlier-section", earlier.length);
  // Teleoperation lists no commands, but must say why one has failed.
  const failed = news.history.find(({ phase, number }) => phase === "failed" && number > lastFailure);
  if (teleop && failed && !failed.is_foreign) showRefusal(`${failed.title}: ${failed.reason}`);
  lastFailure = failed?.number ?? lastFailure;
}

function commandCard({ number, title, phase, reason, steps, steps_done, holding, is_foreign }) {
  const card = element("li", { className: phase }, element("strong", {}, title));
  if (is_foreign) card.firstChild.append(element("small", {}, " from another program"));
  if (phase === "running") {
    card.append(element("button", { onclick: () => order({ do: "cancel", number }) }, "Cancel"));
  } else {
    card.append(element("p", { className: "reason" }, reason));
  }
  const kind = (index) => ["past", "present", "future"][Math.sign(index - steps_done) + 1];
  const items = steps.map((step, index) => element("li", { className: kind(index) }, step));
  const held = Object.entries(holding).map(([side, name]) => element("p", {}, `In the ${side} hand: the ${name}`));
  card.append(element("ol", {}, ...items), ...held);
  return card;
}

function buildControls() {
  const { skills, controls } = news.offer;
  const skillButton = ({ name, label }) =>
    element("button", { value: name, onclick: () => order({ do: "play", skill: name }) }, label);
  byId("skills").replaceChildren(...skills.map(skillButton));
  sliders.clear();
  byId("sliders").replaceChildren(...controls.map(sliderRow));
}

function sliderRow(control) {
  const [min, max] = [Math.ceil(control.lowest * 100) / 100, Math.floor(control.highest * 100) / 100];
  const input = element("input", { type: "range", min, max, step: 0.01, ariaLabel: control.label });
  const slider = { control, input, output: element("output"), movedMs: -Infinity, timer: null };
  input.oninput = () => {
    slider.movedMs = performance.now();
    slider.wanted = input.valueAsNumber;
    slider.timer ??= setTimeout(() => {
      slider.timer = null;
      order({ do: "steer", amounts: { [control.name]: slider.wanted } });
    }, SLIDER_SEND_MS);
  };
  sliders.set(control.name, slider);
  return element("label", {}, control.label, input, slider.output);
}

/** The number is always the robot's own. So is the thumb, but for a moment after it is moved. */
function showSteering() {
  const { steering } = news.status;
  for (const [name, { control, input, output, movedMs }] of sliders) {
    const amount = steering[name] ?? 0;
    if (performance.now() - movedMs > SLIDER_HELD_MS) {
      assign(input, { valueAsNumber: Number(amount.toFixed(2)) });
    }
    const digits = control.per_amount > 10 ? 0 : 2;
    const shown = Number((amount * control.per_amount).toFixed(digits));
    assign(output, { textContent: `${shown}${control.unit}` });
  }
  show("release", Object.keys(steering).length);
}

/** The label goes into the draft at once, so that typing can go on while the robot checks it. */
function nameThing(id) {
  if (byId("instruct").hidden || !order({ do: "name", object_id: id })) return;
  const { label } = news.scene.objects.find((thing) => thing.id === id);
  uncheckedLabels.push(label);
  addWords(label);
  showWhatCanWork();
}

function replaceLabel(label, name = label) {
  const draft = byId("draft");
  // Two things may have one label. The earlier clicks' have been dealt with, and the later ones' follow.
  const later = uncheckedLabels.filter((other) => other === label).length;
  const found = [...draft.value.matchAll(new RegExp(`(?<=the )${label}\\b`, "g"))].at(-1 - later);
  if (found && name !== label) draft.setRangeText(name, found.index, found.index + label.length);
}

/** Adds a thing's name to the draft, and begins a sentence if there is none. */
function addWords(name) {
  const draft = byId("draft");
  const begun = draft.value === sentText ? "" : draft.value.trim().replace(/(^| )the$/i, "");
  const isHolding = Object.keys(news.history[0]?.holding ?? {}).length > 0;
  const opening = isHolding || name === "table" ? "put it on" : "pick up";
  setDraft(`${begun || opening} the ${name}`);
}

function draftWalk(distanceM, turnDeg) {
  const turn = `turn ${turnDeg > 0 ? "left" : "right"} ${Math.abs(Math.round(turnDeg))} degrees, then `;
  setDraft(`${Math.abs(turnDeg) >= 3 ? turn : ""}walk forward ${distanceM.toFixed(1)} m`);
}

function setDraft(text) {
  const draft = byId("draft");
  draft.value = text;
  draft.focus();
  draft.setSelectionRange(text.length, text.length);
}
