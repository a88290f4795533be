"""The page node: serves the web page for the stack that it is part of."""

import threading

from typing_extensions import override

from mpact import Robot
from mpact.ros_backend import RosBackend
from mpact_core.errors import SetupError
from mpact_node.client import StackClient
from mpact_node.node import StackNode, run_node
from mpact_tools.page.server import PageServer
from mpact_tools.settings import PageSettings

_ANSWER_S = 10.0


class PageNode(StackNode):
    """Has no topics but its heartbeat. The page's robots are clients like any program's."""

    def __init__(self) -> None:
        super().__init__("page")
        self._connecting = threading.Lock()  # rclpy loads message types without one
        self._server = PageServer(self.declare_settings(PageSettings).port)
        self._server.drive_stack(self._connect)
        self._server.announce()
        self.start_heartbeat()

    @override
    def close(self) -> None:
        self.running = False
        self._server.close()
        super().close()

    def _connect(self) -> Robot:
        """In this node's ROS context, which knows the graph already."""
        with self._connecting:
            client = StackClient(_ANSWER_S)
            client.check = self._require_running
            return Robot(RosBackend(client))

    def _require_running(self) -> None:
        if not self.running:
            raise SetupError("the page is closing")


def main() -> None:
    """Run the node."""
    run_node(PageNode)


if __name__ == "__main__":
    main()
