"""Fixtures for every package's tests."""

import os
import shutil
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("mpact", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("mpact")

# Tests choose their own ROS domains, open no window, and keep out of the user's files.
for name in ("ROS_DOMAIN_ID", "DISPLAY", "WAYLAND_DISPLAY"):
    os.environ.pop(name, None)
_state_folder = tempfile.TemporaryDirectory()
os.environ["XDG_STATE_HOME"] = os.environ["XDG_DATA_HOME"] = _state_folder.name
os.environ.setdefault("OMP_NUM_THREADS", "1")


@pytest.fixture(scope="session")
def real_data():
    """Look up a file of real data that the project may not redistribute, or skip without it."""
    root = Path(os.environ.get("MPACT_TEST_DATA", Path(__file__).parent.parent / "shared"))

    def find(relative):
        if not (root / relative).exists():
            pytest.skip(f"needs {relative} in the folder that MPACT_TEST_DATA names")
        return root / relative

    return find


@pytest.fixture(scope="session")
def mpact_command():
    return [sys.executable, "-m", "mpact_bringup"]


@pytest.fixture(scope="session")
def run_mpact(mpact_command):
    """Run the `mpact` command as a user would; `environment` adds variables."""

    def run(*arguments, cwd=None, **environment):
        return subprocess.run(
            [*mpact_command, *map(str, arguments)],
            env=os.environ | {name: str(value) for name, value in environment.items()},
            cwd=cwd,
            capture_output=True,
            text=True,
            timeout=400,
        )

    return run


@pytest.fixture(scope="session")
def tracker_model():
    from mpact_policy.model import TrackerModel

    return TrackerModel()


@pytest.fixture(scope="session")
def standing_state(tracker_model):
    """The first state of a G1 with Dex3 hands that stands at the origin, arms down."""
    from mpact_safety.supervisor import Supervisor
    from mpact_sim_bridge.world import World

    return Supervisor(tracker_model).observe(World("flat", "dex3").sense())


@pytest.fixture(scope="session")
def clip():
    from mpact_perception.clip import Clip

    return Clip()


@pytest.fixture(scope="session")
def stage():
    """The shipped tracker and skill library on a simulated robot, behind the supervisor."""
    from mpact_policy.settings import SHIPPED_LIBRARY, SHIPPED_TRACKER
    from mpact_training.library.trial import SkillBench

    return SkillBench.load(SHIPPED_TRACKER, SHIPPED_LIBRARY)


@pytest.fixture(autouse=True)
def own_ros_domain():
    """A stack started in this process sets a ROS domain, which the next test must not inherit."""
    before = os.environ.get("ROS_DOMAIN_ID", "")
    yield
    os.environ["ROS_DOMAIN_ID"] = before


@pytest.fixture(scope="session")
def start_stack():
    """Starts the simulated stack, and yields a ROS client of it that has a `robot` too."""
    from mpact import Robot
    from mpact_node import network
    from mpact_sim_bridge.graph import sim_graph
    from mpact_sim_bridge.graph_backend import GraphBackend

    @contextmanager
    def start(values, viewers=(), without=None):
        graph = sim_graph(values, viewers=viewers)
        graph.settings.pop(without, None)
        backend = GraphBackend(graph)
        with Robot(backend) as robot, pytest.MonkeyPatch.context() as patch:
            for name, value in network.ros_environment(backend.domain).items():
                patch.setenv(name, value)
            client = backend.client
            client.timeout_s, client.launcher, client.robot = 60, backend.launcher, robot
            yield client

    return start


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    """Chromium, driven by Playwright."""
    if not shutil.which("chromium"):
        pytest.skip("needs Chromium")
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=60_000)
    # Drawing without a GPU takes every core, and a stack would count its starved camera as lost.
    polite = tmp_path_factory.mktemp("browser") / "chromium"
    polite.write_text('#!/bin/sh\nexec nice -n 5 chromium "$@"\n')
    polite.chmod(0o755)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=polite, args=["--enable-unsafe-swiftshader"]
        )
