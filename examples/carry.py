"""Raise both hands at once, and walk with them held there."""

import mpact

with mpact.simulate(scene="flat") as robot:
    left = robot.move_hand("left", [0.25, 0.15, 0.15], wait=False)
    right = robot.move_hand("right", [0.25, -0.15, 0.15], wait=False)
    print("owners:", robot.state().owners)
    print(robot.wait(left).reason, robot.wait(right).reason)

    robot.drive(forward_m_s=0.5, seconds=4)
    robot.sleep(2)
    print(f"walked {robot.state().position_m[0]:.0f} m")
