"""Teleoperation in a browser, against the ground truth of a simulation in this process."""

import io
import math
import shutil
import subprocess
import tarfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import PIL.Image
import pytest
from playwright.sync_api import expect
from scipy.spatial.transform import Rotation

import mpact
from mpact_data.episodes import Episode
from mpact_tools.page.access import Access
from mpact_tools.page.server import PageServer
from mpact_tools.teleop.episodes import EpisodeSeries
from mpact_tools.teleop.session import Teleoperation

GRIPPING_RAD = 1.2  # an index finger is at 0.6 in the open pinch, and at 1.4 in the closed one
PATIENT_S = 60  # a busy machine must not pass for a lost link; test_clutch.py covers the limit
A, B, Y, LB, RB, RT, PAD_DOWN = 0, 1, 3, 4, 5, 7, 13


class Truth:
    """What MuJoCo says of the robot."""

    def __init__(self, world):
        self.world = world

    def pinch_m(self, side):
        wrist, sign = self.world.data.body(f"{side}_wrist_yaw_link"), {"left": -1, "right": 1}[side]
        return wrist.xpos + wrist.xmat.reshape(3, 3) @ [0.127, 0.072 * sign, 0]

    def turn(self, side):
        return Rotation.from_matrix(
            self.world.data.body(f"{side}_wrist_yaw_link").xmat.reshape(3, 3)
        )

    def index_rad(self, side):
        return abs(self.world.data.joint(f"{side}_hand_index_0_joint").qpos[0])

    def pelvis_m(self):
        return self.world.data.qpos[:3].copy()

    def let_pass(self, seconds):
        end_s = self.world.data.time + seconds
        until(lambda: self.world.data.time > end_s)


def until(condition):
    deadline = time.monotonic() + 90
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


@pytest.fixture(scope="module")
def iwer(tmp_path_factory):
    """The source of Meta's Immersive Web Emulation Runtime."""
    if not shutil.which("npm"):
        pytest.skip("needs npm, to fetch the emulated headset")
    folder = tmp_path_factory.mktemp("iwer")
    fetch = ["npm", "pack", "--silent", "--prefer-offline", "iwer@2.5.0"]
    subprocess.run(fetch, cwd=folder, check=True)
    with tarfile.open(folder / "iwer-2.5.0.tgz") as package:
        return package.extractfile("package/build/iwer.min.js").read().decode()


@pytest.fixture(scope="module")
def served(browser, iwer, tmp_path_factory):
    """One page, served as for a headset but on loopback. The robot has a thread to itself."""
    folder = tmp_path_factory.mktemp("episodes")
    teleop = Teleoperation(EpisodeSeries(folder, "wave the flag"), silence_s=PATIENT_S)
    size = {"width": 760, "height": 480}
    with (
        ThreadPoolExecutor(1) as thread,
        closing(PageServer(0, teleop, Access.shared("127.0.0.1"))) as server,
        closing(browser.new_page(viewport=size, ignore_https_errors=True)) as page,
    ):
        robot = thread.submit(mpact.simulate, scene="flat").result()
        thread.submit(robot.do, "open both hands").result()
        driving = thread.submit(server.drive_simulation, robot)
        errors = []
        page.on("pageerror", lambda error: errors.append(error))
        page.add_init_script(f"{iwer};\n{Path(__file__).with_name('devices.js').read_text()}")
        page.goto(server.address)
        expect(page.get_by_role("heading", level=1)).to_have_text("Ready")
        stack = robot.backend.stack
        page.get_by_role("button", name="Raise hands").click()
        until(lambda: stack.arbiter.status().owners)
        until(lambda: not stack.arbiter.status().owners)
        yield SimpleNamespace(page=page, stack=stack, truth=Truth(stack.world), folder=folder)
    driving.result()
    assert errors == []


def do(page, script):
    """Change a device, and wait until the server has heard of it."""
    page.evaluate(f"async () => {{ {script}; await seen(); }}")


def press(page, *buttons, axes=(0, 0, 0, 0)):
    pressed = dict.fromkeys(buttons, 1)
    do(page, f"Object.assign(gamepad, {{connected: true, pressed: {pressed}, axes: {[*axes]}}})")


def test_a_handle_moves_its_hand_for_as_long_as_it_is_held(served):
    page, truth = served.page, served.truth
    left_m, right_m = truth.pinch_m("left"), truth.pinch_m("right")
    # The view may still be catching up with the hand, so the drag goes from where it really began.
    page.evaluate("addEventListener('pointerdown', (event) => (window.down = event), true)")
    handle = page.get_by_role("button", name="Move the right hand")
    truth.let_pass(0.5)
    do(page, "")
    handle.hover()
    page.mouse.down()
    x, y = page.evaluate("[down.clientX, down.clientY]")
    page.mouse.move(x + 35, y, steps=3)
    until(lambda: truth.pinch_m("right")[1] < right_m[1] - 0.06)  # it is seen from behind
    truth.let_pass(0.3)
    page.mouse.up()
    held_m = truth.pinch_m("right")
    assert held_m[[0, 2]] == pytest.approx(right_m[[0, 2]], abs=0.025)
    page.mouse.move(x - 60, y)
    page.get_by_role("slider", name="Right fingers").press("Home")
    until(lambda: truth.index_rad("right") > GRIPPING_RAD)
    assert math.dist(truth.pinch_m("right"), held_m) < 0.02
    assert (
        math.dist(truth.pinch_m("left"), left_m) < 0.025 and truth.index_rad("left") < GRIPPING_RAD
    )


def test_a_gamepad_records_an_episode_and_keeps_its_grip_through_a_new_clutch(served):
    page, truth = served.page, served.truth
    press(page)
    press(page, A)
    expect(page.get_by_text("Recording")).to_be_visible()
    start_m = truth.pinch_m("right")
    press(page, RB, RT, axes=(0, 0, 0, -0.6))
    until(
        lambda: (
            truth.pinch_m("right")[2] > start_m[2] + 0.05
            and truth.index_rad("right") > GRIPPING_RAD
        )
    )
    press(page, axes=(0, 0, 0, -1))
    press(page, RB)
    truth.let_pass(0.4)
    assert truth.index_rad("right") > GRIPPING_RAD
    press(page, A)
    press(page)
    expect(page.get_by_text("1 kept")).to_be_visible()
    (path,) = served.folder.iterdir()
    episode = Episode.load(path)
    assert episode.instruction == "wave the flag" and episode.depths
    assert np.ptp(episode.measured.position_m[:, 2]) > 0.03

    page.get_by_role("button", name="Begin an episode").click()
    page.get_by_role("button", name="Keep").hover()
    page.mouse.down()
    expect(page.get_by_text("1 kept. The last was discarded.")).to_be_visible()
    page.mouse.up()
    assert [*served.folder.iterdir()] == [path]


def test_a_headset_shows_the_camera_and_its_controllers_and_hands_lead_the_arms(served):
    page, truth = served.page, served.truth
    page.get_by_role("button", name="Enter the headset").click()
    do(page, "window.left = headset.controllers.left")

    def shows_floor_to_both_eyes():
        seen = np.asarray(PIL.Image.open(io.BytesIO(page.screenshot())).convert("RGB"), float)
        return all(80 < np.median(eye[190:250, 150:230]) < 200 for eye in np.split(seen, 2, axis=1))

    until(shows_floor_to_both_eyes)
    start_m, start_turn = truth.pinch_m("left"), truth.turn("left")
    do(page, "left.position.x -= 0.2")  # without the clutch
    do(page, "left.updateButtonValue('squeeze', 1)")
    do(page, "left.position.y += 0.06; left.position.z -= 0.04")
    do(page, "left.quaternion.set(0, Math.sin(0.2), 0, Math.cos(0.2))")
    until(lambda: math.dist(truth.pinch_m("left"), start_m + np.array([0.04, 0, 0.06])) < 0.02)
    wanted_turn = Rotation.from_rotvec([0, 0, 0.4]) * start_turn
    until(lambda: (truth.turn("left") * wanted_turn.inv()).magnitude() < 0.1)
    truth.let_pass(0.3)

    held_m = truth.pinch_m("left")
    for change in (
        "left.inputSource.gripSpace[IWER.P_SPACE].emulated = true",  # out of the cameras' view
        "left.inputSource.gripSpace[IWER.P_SPACE].emulated = false",
    ):
        do(page, change)
        do(page, "left.position.y -= 0.1")
    do(page, "left.updateButtonValue('squeeze', 0)")
    do(page, "left.updateButtonValue('squeeze', 1)")
    for state in ("visible-blurred", "visible"):
        do(page, f"headset.updateVisibilityState('{state}')")
    do(page, "left.position.y -= 0.1")
    truth.let_pass(0.3)
    assert math.dist(truth.pinch_m("left"), held_m) < 0.015

    do(page, "headset.primaryInputMode = 'hand'; window.left = headset.hands.left")
    do(page, "left.position.y += 0.1")
    do(page, "left.poseId = 'curled default'")
    do(page, "left.position.y -= 0.07")
    until(lambda: math.dist(truth.pinch_m("left"), held_m - [0, 0, 0.07]) < 0.02)
    do(page, "left.poseId = 'curled pinch'")
    until(lambda: truth.index_rad("left") > GRIPPING_RAD)

    # The other hand points at Stop, in the lower left of the screen, and pinches.
    do(page, "headset.hands.right.position.set(-0.6, 1.6 - 0.43, -0.4)")
    do(page, "headset.hands.right.updatePinchValue(1)")
    until(lambda: served.stack.supervisor.faults == ["stop"])
    do(page, "await headset.activeSession.end()")
    page.get_by_role("button", name="Resume").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("Ready")


def test_the_base_crouches_and_walks_and_stops_with_a_hidden_tab_or_a_lost_link(served):
    page, truth, arbiter = served.page, served.truth, served.stack.arbiter
    start_m = truth.pelvis_m()
    press(page)
    press(page, Y, PAD_DOWN)
    until(lambda: truth.pelvis_m()[2] < start_m[2] - 0.03)
    press(page)

    page.get_by_role("button", name="Forward").hover()
    page.mouse.down()
    until(lambda: truth.pelvis_m()[0] > start_m[0] + 0.1)
    do(page, "teleopSocket.close()")
    until(lambda: not arbiter.playing)
    do(page, "")
    assert not arbiter.playing
    page.mouse.up()

    press(page)
    press(page, Y, axes=(0, -1, 0, 0))
    until(lambda: arbiter.playing)
    do(page, "Object.defineProperty(document, 'hidden', {value: true, configurable: true})")
    until(lambda: not arbiter.playing)
    do(page, "delete document.hidden")
    expect(page.get_by_text("Let go, and take hold again")).to_be_visible()
    assert not arbiter.playing
    press(page, B)
    until(lambda: served.stack.supervisor.faults == ["stop"])
