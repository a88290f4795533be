import gc
from concurrent.futures import ThreadPoolExecutor

import mujoco
import pytest

from mpact_sim_bridge.camera import Camera

RED_BALL_TWO_METRES_AWAY = """
<mujoco><worldbody>
  <camera name="above" pos="0 0 2.5"/>
  <geom size="0.5" group="1" rgba="1 0 0 1"/>
</worldbody></mujoco>
"""


def new_camera():
    return Camera(mujoco.MjModel.from_xml_string(RED_BALL_TWO_METRES_AWAY), "above", (64, 48))


def assert_sees_the_ball(camera):
    colour, depth_m = camera.render_with_depth(camera.model.qpos0)
    red, green, _ = colour[24, 32]
    assert red > 100 > green
    assert depth_m[24, 32] == pytest.approx(2.0, abs=0.01)


def test_a_camera_may_be_collected_by_another_thread():
    with ThreadPoolExecutor(1) as other_thread:
        for _ in range(10):
            cameras = [new_camera()]
            assert_sees_the_ball(cameras[0])
            other_thread.submit(cameras.clear).result()


def test_a_camera_may_be_collected_while_another_draws(monkeypatch):
    camera, others, render = new_camera(), [new_camera()], mujoco.mjr_render

    def collect_and_render(*arguments):
        others.clear()
        gc.collect()
        render(*arguments)

    monkeypatch.setattr(mujoco, "mjr_render", collect_and_render)
    assert_sees_the_ball(camera)


def test_a_camera_draws_in_any_thread():
    camera = new_camera()
    with ThreadPoolExecutor(1) as other_thread:
        for _ in range(3):
            other_thread.submit(assert_sees_the_ball, camera).result()
            assert_sees_the_ball(camera)
