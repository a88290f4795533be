"""Give a simulated G1 one instruction, and follow its steps."""

import mpact


def show(result: mpact.TaskResult) -> None:
    """Print the step that is under way."""
    if result.steps_done < len(result.steps) and not result.is_over:
        print("now:", mpact.steps.describe(result.steps[result.steps_done]))


with mpact.simulate(scene="tabletop", seed=3) as robot:  # or mpact.connect()
    result = robot.wait(robot.do("put the red block in the tray", wait=False), show)
    print(result.success, result.reason)
