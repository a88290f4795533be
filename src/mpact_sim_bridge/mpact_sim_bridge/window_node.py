"""MuJoCo's window on the running simulation. Closing it ends the node."""

import mujoco
import mujoco.viewer
from mpact_msgs.msg import SimulatedScene, WorldState

from mpact_node.node import run_node
from mpact_sim_bridge.camera import aim_as_onlooker, hide_collision_shapes, keep_in_view
from mpact_sim_bridge.scene_node import SceneNode
from mpact_sim_bridge.settings import SceneSettings


class WindowNode(SceneNode):
    """A window shows one model, so each new scene opens a new one."""

    def __init__(self) -> None:
        super().__init__("window")
        self._viewer: mujoco.viewer.Handle | None = None
        self.follow_world(self.declare_settings(SceneSettings), detailed=True)

    def load(self, model: mujoco.MjModel, scene: SimulatedScene) -> None:
        """Replace the window."""
        if self._viewer:
            self._viewer.close()
        else:
            self.start_heartbeat()
        self._model, self._data = model, mujoco.MjData(model)
        self._viewer = viewer = mujoco.viewer.launch_passive(
            model, self._data, show_left_ui=False, show_right_ui=False
        )
        with viewer.lock():
            aim_as_onlooker(viewer.cam)
            hide_collision_shapes(viewer.opt)

    def show(self, world: WorldState) -> None:
        """Pose the model, and follow the robot."""
        assert self._viewer
        self._data.qpos = world.qpos
        mujoco.mj_forward(self._model, self._data)
        keep_in_view(self._viewer.cam, self._data.qpos)
        self._viewer.sync()

    def run(self) -> None:
        """Until the user closes the window."""
        try:
            self.spin_until(lambda: self._viewer and not self._viewer.is_running())
        finally:
            if self._viewer:
                self._viewer.close()


def main() -> None:
    """Run the node."""
    run_node(WindowNode)


if __name__ == "__main__":
    main()
