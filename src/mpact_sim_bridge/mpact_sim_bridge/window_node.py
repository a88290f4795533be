"""MuJoCo's window on the running simulation. Closing it ends the node."""

import mujoco
import mujoco.viewer
from mpact_msgs.msg import WorldState

from mpact_node.node import run_node
from mpact_sim_bridge.camera import aim_as_onlooker, hide_collision_shapes, keep_in_view
from mpact_sim_bridge.scene_node import SceneNode
from mpact_sim_bridge.settings import SceneSettings


class WindowNode(SceneNode):
    def __init__(self) -> None:
        super().__init__("window")
        self.follow_world(self.declare_settings(SceneSettings))
        self._data = mujoco.MjData(self.model)

    def show(self, world: WorldState) -> None:
        self._data.qpos = world.qpos
        mujoco.mj_forward(self.model, self._data)
        keep_in_view(self._viewer.cam, self._data.qpos)
        self._viewer.sync()

    def run(self) -> None:
        panels = {"show_left_ui": False, "show_right_ui": False}
        with mujoco.viewer.launch_passive(self.model, self._data, **panels) as self._viewer:
            with self._viewer.lock():
                aim_as_onlooker(self._viewer.cam)
                hide_collision_shapes(self._viewer.opt)
            self.start_heartbeat()
            self.spin_until(lambda: not self._viewer.is_running())


def main() -> None:
    run_node(WindowNode)


if __name__ == "__main__":
    main()
