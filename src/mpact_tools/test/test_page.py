"""The web page in a browser, against the ground truth of a simulation in this process."""

import http.client
import io
import json
import math
import re
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import PIL.Image
import pytest
from playwright.sync_api import expect
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

import mpact
from mpact_core import g1
from mpact_tools.page import orders, wording
from mpact_tools.page.server import PageServer
from mpact_tools.page.station import Station, Tab

PHONE, DESKTOP = {"width": 390, "height": 664}, {"width": 1280, "height": 800}
SHOULDER = g1.JOINTS.index("right_shoulder_pitch_joint")


@pytest.fixture(scope="module")
def simulation():
    """Its camera draws in one thread, so all calls to the robot are made there."""
    with ThreadPoolExecutor(1) as thread:
        robot = thread.submit(mpact.simulate, scene="flat").result()
        yield SimpleNamespace(robot=robot, thread=thread, stack=robot.backend.stack)


@contextmanager
def serving(simulation, port=0):
    server = PageServer(port)
    driving = simulation.thread.submit(server.drive_simulation, simulation.robot)
    try:
        yield server
    finally:
        server.close()
        driving.result()


@contextmanager
def opened(browser, server):
    with closing(browser.new_page(viewport=PHONE)) as page:
        errors = []
        page.on("pageerror", lambda error: errors.append(error))
        page.goto(server.address)
        page.headline = page.get_by_role("heading", level=1)
        page.latest = page.get_by_label("Latest command")
        page.draft = page.get_by_role("textbox", name="Instruction")
        expect(page.headline).to_have_text("Ready")
        yield page
        assert errors == []


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def instruct(page, text=None):
    if text:
        page.draft.fill(text)
    expect(button(page, "Do it")).to_be_enabled()
    page.draft.press("Enter")


def until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_a_clicked_thing_is_named_and_picked_up(browser, simulation):
    stack = simulation.stack
    simulation.thread.submit(simulation.robot.reset, 3, "tabletop").result()
    simulation.thread.submit(simulation.robot.look).result()  # loads the models
    with serving(simulation) as server, opened(browser, server) as page:
        label = page.get_by_role("button", name=re.compile("^red "))

        def shows_robot_and_red_block():
            view = PIL.Image.open(io.BytesIO(page.locator("#solids").screenshot())).convert("RGB")
            red, green, _ = np.asarray(view, int).T
            return (red < 80).sum() > 50 and (red > 2 * green).sum() > 10

        overlays = page.locator("#view > :not(#solids)")
        overlays.evaluate_all("all => all.forEach(one => one.style.opacity = 0)")
        until(shows_robot_and_red_block)
        label.click()
        page.keyboard.type(" now")  # before the robot has checked the name
        expect(button(page, "Do it")).to_be_enabled()
        expect(page.draft).to_have_value(re.compile(r"^pick up the [a-z]+( [a-z]+){0,2} now$"))
        instruct(page)
        expect(page.headline).to_contain_text("Step 1 of 1: pick up the")
        expect(page.get_by_text("the hand's next motion")).to_be_visible()
        expect(page.latest).to_contain_text("Done")
        assert [name.split("_")[0].split()[0] for name in stack.referee.held] == ["red"]
        expect(page.get_by_text("the hand's next motion")).to_be_hidden()
        button(page, "Reset").click()
        until(lambda: stack.world.seed == 4 and not stack.referee.held)


def test_each_command_has_its_own_result_and_the_controls_show_the_truth(browser, simulation):
    stack = simulation.stack
    simulation.thread.submit(simulation.robot.reset, 0, "flat").result()
    with serving(simulation) as server, opened(browser, server) as page:
        assert page.title() == "Ready · mpact"
        instruct(page, "<b>sing</b> a song")
        expect(page.latest).to_contain_text(re.compile("<b>sing</b> a song.*not understood"))
        instruct(page, "march for 600 seconds")
        expect(page.headline).to_have_text("Step 1 of 1: march for 600 seconds")
        button(page, "Dance disco").click()
        expect(page.headline).to_have_text("Playing dance disco")
        assert stack.arbiter.playing == "dance_disco"
        expect(page.latest).to_have_text("Dance discoCancel")
        expect(page.get_by_label("Earlier commands")).to_contain_text(
            re.compile("march for 600 seconds.*took over")
        )
        button(page, "Cancel").click()
        expect(page.latest).to_have_text("Dance discoCancelled")

        slider = page.get_by_role("slider", name="Right arm up")
        slider.press("End")
        until(lambda: stack.state.joint_rad[SHOULDER] < -0.6)
        for size in (DESKTOP, PHONE):
            page.set_viewport_size(size)
            page.get_by_role("heading", name="Earlier").scroll_into_view_if_needed()
            for part in (button(page, "Stop"), page.headline, page.latest, page.locator("#view")):
                expect(part).to_be_in_viewport(ratio=0.99)
        assert button(page, "Stop").bounding_box()["height"] >= 44
        button(page, "Stop").click()
        expect(page.get_by_role("status").first).to_have_text(
            re.compile(r"Stopped by you\s*Press Resume to go on")
        )
        assert stack.supervisor.faults == ["stop"]
        expect(button(page, "March")).to_be_hidden()
        button(page, "Resume").click()
        expect(slider).to_have_value("0")

        stack.world.data.qvel[:3] = (4, 0, 0)
        expect(page.headline).to_contain_text("The robot has fallen")
        expect(page.get_by_text("Press Reset")).to_be_visible()
        expect(button(page, "Resume")).to_be_hidden()
        button(page, "Reset").click()
        expect(page.headline).to_have_text("Ready")
        assert stack.world.data.qpos[2] > 0.7
        start_m = tuple(stack.world.data.qpos[:2])
        button(page, "Push").click()
        until(lambda: math.dist(stack.world.data.qpos[:2], start_m) > 0.02)


def test_a_stop_outlasts_a_lost_link_and_a_closed_tab_ends_its_motion(browser, simulation):
    stack = simulation.stack
    with serving(simulation) as first, opened(browser, first) as page:
        first.close()
        expect(page.headline).to_contain_text("Not live")
        expect(button(page, "March")).to_be_hidden()
        page.keyboard.press("Escape")
        expect(page.headline).to_contain_text("Stop is not confirmed yet")
        with serving(simulation, int(first.address.rpartition(":")[2])):
            expect(page.headline).to_have_text("Stopped by you")
            assert stack.supervisor.faults == ["stop"]
            button(page, "Resume").click()
            page.get_by_role("slider", name="Forward speed").press("End")
            instruct(page, "march for 600 seconds")
            until(lambda: stack.arbiter.playing and stack.arbiter.status().steering)
            page.close()
            until(lambda: not stack.arbiter.status().owners)


def test_a_stop_voids_the_orders_that_wait_and_follows_a_resume_that_it_overtook(simulation):
    robot, station, tab = simulation.robot, Station(), Tab()

    def resume_after_a_stop():
        station.stop.press()
        station.stop.deliver(robot)
        robot.resume()

    def run():
        robot.reset(0, "flat")
        for _ in range(2):
            station.watch(robot)
        station.take(orders.Play("march"), tab)
        resume_after_a_stop()
        station.watch(robot)
        assert not robot.state().owners and "Stop was pressed" in tab.replies.pop()["refusal"]
        station.take(orders.Resume(station.stop.presses), tab)
        station.do_slow_work(SimpleNamespace(resume=resume_after_a_stop, look=robot.look))
        station.stop.deliver(robot)
        assert robot.state().faults == ["stop"]

        held_up = orders.Resume(station.stop.presses)
        station.stop.press()
        station.stop.deliver(robot)
        station.take(held_up, tab)
        station.do_slow_work(robot)
        assert robot.state().faults == ["stop"]
        assert "Stop was pressed" in tab.replies.pop()["refusal"]

    simulation.thread.submit(run).result()


def test_an_order_given_as_the_stack_froze_is_not_carried_out_when_it_thaws(
    simulation, monkeypatch
):
    robot, station, tab = simulation.robot, Station(), Tab()
    as_on_ros = replace(robot.abilities(), platform="simulator")
    monkeypatch.setattr(robot, "abilities", lambda: as_on_ros)

    def run():
        robot.reset(0, "flat")
        for _ in range(2):
            station.watch(robot)
        station.take(orders.Play("march"), tab)
        until(lambda: not station.is_live)
        station.watch(robot)
        assert not robot.state().owners and "not live" in tab.replies.pop()["refusal"]

    simulation.thread.submit(run).result()


@pytest.mark.parametrize(
    ("platform", "mode", "faults", "conditions", "headline", "advice", "can_resume"),
    [
        ("emulator", "damping", ["emergency", "fall"], ["fall"], "fallen: L2+B", "Reset", False),
        ("real", "damping", ["fall"], ["fall"], "has fallen", "gantry", False),
        ("real", "damping", ["fall"], [], "has fallen", "press Resume", True),
        ("real", "standing", ["camera_lost"], ["camera_lost"], "camera", "once the cause", False),
        ("real", "standing", ["camera_lost"], [], "camera", "Press Resume", True),
    ],
)
def test_a_fall_is_always_told_and_resume_is_offered_only_if_it_can_work(
    platform, mode, faults, conditions, headline, advice, can_resume
):
    status = SimpleNamespace(
        mode=mode, faults=faults, conditions=conditions, prompt="", readings={}
    )
    abilities = mpact.Abilities(platform, True, [], {})
    summary = wording.summarise(status, abilities, None, is_own_stop=False, is_teleop=False)
    assert headline in summary.headline and advice in summary.advice
    assert wording.can_resume(status, abilities) == can_resume


def test_no_other_site_may_connect_or_frame_it_and_rubbish_is_refused():
    with closing(PageServer(0)) as server:
        host = server.address.removeprefix("http://")
        for path in ("orders", "stop"):
            for origin in (None, "null", "http://example.com", "http://127.0.0.1:1"):
                with pytest.raises(InvalidStatus, match="403"):
                    connect(f"ws://{host}/{path}", origin=origin, proxy=None)

        def get(path, **headers):
            with closing(http.client.HTTPConnection(host)) as client:
                client.request("GET", path, headers=headers)
                return client.getresponse()

        assert "frame-ancestors 'none'" in get("/").getheader("Content-Security-Policy")
        assert get("/", Host="localhost:9000").status == 200
        assert get("/", Host="localhost.example.com").status == 403
        assert get("/../server.py").status == 404

        rubbish = ["", "[" * 5000, b'{"do": "\xff"}', '{"do": "steer", "amounts": {"turn": "x"}}']
        with connect(f"ws://{host}/orders", origin=server.address, proxy=None) as socket:
            for message in [*rubbish, '{"do": "poll"}']:
                socket.send(message)
            news = json.loads(socket.recv(60))
        assert len(news["replies"]) == len(rubbish) and not news["is_live"]


def test_a_port_that_is_taken_gives_way_to_a_later_one():
    with closing(PageServer(0)) as first:
        port = int(first.address.rpartition(":")[2])
        with closing(PageServer(port)) as second:
            assert int(second.address.rpartition(":")[2]) > port
