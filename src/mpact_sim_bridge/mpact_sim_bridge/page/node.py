"""The page node: the live robot in a browser, and controls that are plain clients of the stack."""

import math
import queue
from collections.abc import Callable
from contextlib import redirect_stdout, suppress
from functools import partial
from typing import Any

import mujoco
import numpy as np
import viser
from geometry_msgs.msg import Vector3
from mpact_msgs.action import PerformTask
from mpact_msgs.msg import PrimitiveDecision, Repertoire, SimulatedScene, WorldState

from mpact_core.errors import InputError
from mpact_node import interface
from mpact_node.messages import from_image_message
from mpact_node.node import run_node
from mpact_policy.messages import to_perform_goal, to_steering
from mpact_policy.skills.choreography import Choreography, Cue
from mpact_sim_bridge.page.scene import SceneView
from mpact_sim_bridge.scene_node import SceneNode
from mpact_sim_bridge.settings import PageSettings
from mpact_tools.diagnostics import describe

_HOST = "127.0.0.1"
_PUSH_M_S = 0.8
_BUTTONS_A_ROW = 2


class PageNode(SceneNode):
    """Text from users and nodes goes only into text fields, never into Markdown or HTML."""

    def __init__(self) -> None:
        super().__init__("page")
        settings = self.declare_settings(PageSettings)
        self.follow_world(settings, detailed=True)
        with redirect_stdout(None):  # viser prints a banner
            self._server = viser.ViserServer(_HOST, settings.port, label="mpact", verbose=False)
        self._server.gui.configure_theme(
            control_width="large", show_logo=False, show_share_button=False
        )
        self._view = SceneView(self._server)
        self._clicks = queue.SimpleQueue[Callable[[], None]]()  # from viser's threads to ours
        self._ends = {
            end.name: end.client(self)
            for end in (
                interface.PERFORM,
                interface.PERFORM_TASK,
                interface.STEER,
                interface.PUSH,
                interface.RESET,
                interface.STOP,
                interface.CLEAR_FAULTS,
            )
        }
        self._sliders: list[Any] = []
        self._add_controls()
        interface.STATUS.subscribe(self, self._on_status)
        interface.REPERTOIRE.subscribe(self, self._add_repertoire)
        interface.IMAGE.subscribe(self, self._on_image)
        interface.DECISION.subscribe(self, self._on_decision)
        self.every(0.05, self._take_clicks)
        print(f"Watch and command it at http://{_HOST}:{self._server.get_port()}", flush=True)
        self.start_heartbeat()

    def load(self, model: mujoco.MjModel, scene: SimulatedScene) -> None:
        """Show a new scene."""
        self._view.load(model)

    def show(self, world: WorldState) -> None:
        if self._server.get_clients():
            self._view.show(np.asarray(world.qpos))

    def close(self) -> None:
        with redirect_stdout(None):
            self._server.stop()
        super().close()

    def _add_controls(self) -> None:
        gui = self._server.gui
        self._mode: Any = gui.add_text("Mode", "Starting.", multiline=True, disabled=True)
        self._on_click(gui.add_button("Stop", color="red"), lambda: self._call(interface.STOP))
        self._on_click(
            gui.add_button("Resume", color="gray"), lambda: self._call(interface.CLEAR_FAULTS)
        )
        self._camera = gui.add_image(np.zeros((224, 400, 3), np.uint8), format="jpeg")
        instruction = gui.add_text("Instruction", "touch the red block")
        self._on_click(
            gui.add_button("Do it"),
            lambda: self._start(
                interface.PERFORM_TASK, PerformTask.Goal(instruction=instruction.value)
            ),
        )
        self._outcome: Any = gui.add_text("Outcome", "", multiline=True, disabled=True)
        self._on_click(gui.add_button("Push", color="orange"), self._push)
        self._on_click(gui.add_button("Reset", color="gray"), lambda: self._call(interface.RESET))
        self._folders: list[viser.GuiFolderHandle] = []

    def _add_repertoire(self, repertoire: Repertoire) -> None:
        gui = self._server.gui
        for folder in self._folders:  # the tracker node has started again
            folder.remove()
        self._folders, self._sliders = [gui.add_folder("Steering"), gui.add_folder("Skills")], []
        with self._folders[0]:
            for name, lowest, highest in zip(
                repertoire.controls, repertoire.lowest, repertoire.highest, strict=False
            ):
                is_range = -math.inf < lowest <= 0 <= highest < math.inf and lowest < highest
                if is_range and not name[1:].isdecimal():  # the spectral ones are too many
                    self._sliders.append(gui.add_slider(name, lowest, highest, 0.01, 0.0))
                    self._sliders[-1].on_update(lambda _: self._clicks.put(self._steer))
        with self._folders[1]:
            for first in range(0, len(repertoire.skills), _BUTTONS_A_ROW):
                row = gui.add_button_group("", repertoire.skills[first : first + _BUTTONS_A_ROW])
                row.on_click(
                    lambda event: self._clicks.put(partial(self._play, event.target.value))
                )

    def _on_click(self, button: viser.GuiButtonHandle, action: Callable[[], None]) -> None:
        button.on_click(lambda _: self._clicks.put(action))

    def _take_clicks(self) -> None:
        while not self._clicks.empty():
            self._clicks.get()()

    def _play(self, skill: str) -> None:
        self._start(interface.PERFORM, to_perform_goal(Choreography([Cue(skill=skill)])))

    def _steer(self) -> None:
        self._call(
            interface.STEER,
            steer=to_steering({slider.label: slider.value for slider in self._sliders}),
        )

    def _push(self) -> None:
        angle = np.random.default_rng().uniform(0, math.tau)
        self._call(
            interface.PUSH,
            velocity_m_s=Vector3(x=_PUSH_M_S * math.cos(angle), y=_PUSH_M_S * math.sin(angle)),
        )

    def _call(self, service: interface.Service, **request: Any) -> None:
        reply = self._ends[service.name].call_async(service.type.Request(**request))
        reply.add_done_callback(lambda _: self._tell(getattr(reply.result(), "message", "")))

    def _start(self, action: interface.Action, goal: Any) -> None:
        def follow(sent: Any) -> None:
            sent.result().get_result_async().add_done_callback(
                lambda end: self._tell(end.result().result.message)
            )

        self._tell("under way")
        self._ends[action.name].send_goal_async(goal).add_done_callback(follow)

    def _tell(self, message: str) -> None:
        self._outcome.value = message or self._outcome.value

    def _on_status(self, status: Any) -> None:
        self._mode.value = describe(status)
        for slider in self._sliders if status.faults else ():  # a fault releases the steering
            if slider.value:
                slider.value = 0.0

    def _on_image(self, image: Any) -> None:
        with suppress(InputError):
            if self._server.get_clients():
                self._camera.image = from_image_message(image)

    def _on_decision(self, decision: PrimitiveDecision) -> None:
        with suppress(InputError):
            self._view.show_decision(decision)


def main() -> None:
    run_node(PageNode)


if __name__ == "__main__":
    main()
