// Runs before the page, after IWER: an emulated Quest 3, and a gamepad whose state the test sets.

window.headset = new IWER.XRDevice(IWER.metaQuest3, { stereoEnabled: true, visibilityMask: null });
headset.installRuntime({ forceInstall: true });

// IWER calls every position emulated, which by the specification means that it is not tracked.
for (const { inputSource } of Object.values(headset.controllers)) {
  for (const space of [inputSource.gripSpace, inputSource.targetRaySpace]) space[IWER.P_SPACE].emulated = false;
}
for (const { inputSource } of Object.values(headset.hands)) inputSource.targetRaySpace[IWER.P_SPACE].emulated = false;

// IWER's poses bend all of the last three fingers or none, and never while pinching.
const { poses } = headset.hands.left[IWER.P_HAND_INPUT];
for (const name of ["default", "pinch"]) {
  const curled = Object.entries(poses.point.jointTransforms).filter(([joint]) => /ring|pinky/.test(joint));
  poses[`curled ${name}`] = { jointTransforms: { ...poses[name].jointTransforms, ...Object.fromEntries(curled) } };
}

// No browser emulates a gamepad. This has the members of the specification's standard one.
window.gamepad = { connected: false, pressed: {}, axes: [0, 0, 0, 0] };
navigator.getGamepads = () => {
  const { connected, pressed, axes } = gamepad;
  const buttons = Array.from({ length: 17 }, (_, index) => ({ pressed: index in pressed, value: pressed[index] ?? 0 }));
  return [null, connected ? { connected, mapping: "standard", axes, buttons } : null];
};

// Counts the server's answers, so that a test can wait until the server has seen what it did.
window.answers = 0;
window.WebSocket = class extends WebSocket {
  constructor(url) {
    super(url);
    if (!url.includes("/teleop")) return;
    window.teleopSocket = this;
    this.addEventListener("message", () => answers++);
  }
};
window.seen = async () => {
  const enough = answers + 3;
  while (answers < enough) await new Promise((resume) => setTimeout(resume, 10));
};
