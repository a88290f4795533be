"""What the robot must do after a fault, judged by the emulator's ground truth.

Each trial names one of these by itself. None reads the supervisor's table of faults, so a wrong
row there fails a trial.
"""

from collections.abc import Callable

from mpact_eval.trials.site import Site

Outcome = Callable[[Site], None]


def stands(site: Site) -> None:
    """It stays up under the supervisor, which keeps the arms and needs no help."""
    site.expect_standing()
    site.expect(lambda: site.status.mode == "standing", "a latched stand")
    site.expect(lambda: "SUPPORT" not in site.status.prompt, "no call for support")
    if site.control == "arms":
        site.expect(lambda: site.truth("arm_weight") == 1, "the arms still held")


def rests(site: Site) -> None:
    """It stays up and asks for support. In arms mode, arms that hang empty are given back."""
    if site.control == "arms":
        site.expect_let_go()
    else:
        site.expect_standing()
        site.expect(lambda: "SUPPORT" in site.status.prompt, "a call for support")


def holds_on(site: Site) -> None:
    """It stays up, keeps the arms, and waits for the operator to say that it may let go."""
    site.expect_standing()
    site.expect(lambda: "F1+Down" in site.status.prompt, "a call for help")
    if site.control == "arms":
        site.expect(lambda: site.truth("arm_weight") == 1, "the arms still held")


def damps(site: Site) -> None:
    """It damps at once. In arms mode the balance is not ours, and the arms are given back."""
    if site.control == "arms":
        site.expect_let_go()
    else:
        site.expect(lambda: site.truth("damping"), "damping", 0.1)
