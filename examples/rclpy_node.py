"""A plain rclpy node that gives a running stack an instruction, with no mpact code but messages.

eval "$(mpact env)"
python examples/rclpy_node.py "take a bow"
"""

import sys

import rclpy
from mpact_msgs.action import PerformTask
from rclpy.action import ActionClient

rclpy.init(args=[])
node = rclpy.create_node("example")
client = ActionClient(node, PerformTask, "perform_task")
if not client.wait_for_server(timeout_sec=30):
    sys.exit("no stack answers")

accepted = client.send_goal_async(PerformTask.Goal(instruction=sys.argv[1]))
rclpy.spin_until_future_complete(node, accepted)
ended = accepted.result().get_result_async()
rclpy.spin_until_future_complete(node, ended)

result = ended.result().result
print(result.done, result.message)
rclpy.shutdown()
