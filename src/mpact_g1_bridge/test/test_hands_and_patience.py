"""What is sent to the hands, read back by the SDK's own types; and waiting through a pause."""

import itertools
from collections import defaultdict
from types import SimpleNamespace

import numpy as np
import pytest

from mpact_core import g1
from mpact_g1_bridge import patience
from mpact_g1_bridge.hand_ports import open_hand_port
from mpact_g1_bridge.port import FingerServos
from mpact_g1_bridge.settings import G1Settings

STIFF = FingerServos(np.arange(7) / 8, np.full(7, 1.5), np.full(7, 0.25))


class Bus:
    """Keeps what is written, as the other side would decode it."""

    def __init__(self):
        self.hg = pytest.importorskip("unitree_sdk2py.idl.unitree_hg.msg.dds_")
        self.written = defaultdict(list)

    def reader(self, topic, kind):
        return None

    def writer(self, topic, kind):
        written = self.written[topic]
        return SimpleNamespace(write=lambda s: written.append(kind.deserialize(s.serialize())))


def test_each_dex3_has_its_own_finger_order_and_times_out():
    hands = open_hand_port(bus := Bus(), G1Settings(right_dex3="index-first"))
    for _ in range(5):
        hands.write(dict.fromkeys(g1.SIDES, STIFF))
    left, right = (bus.written[f"rt/dex3/{side}/cmd"] for side in g1.SIDES)
    assert [8 * motor.q for motor in left[-1].motor_cmd] == [0, 1, 2, 3, 4, 5, 6]
    assert [8 * motor.q for motor in right[-1].motor_cmd] == [0, 1, 2, 5, 6, 3, 4]
    # The first command clears an old timeout, and the later ones ask for it.
    assert [motor.mode for motor in left[0].motor_cmd] == list(range(0x10, 0x17))
    assert [motor.mode for motor in left[-1].motor_cmd] == list(range(0x90, 0x97))


def test_an_ftp_hand_is_commanded_by_angle_with_1000_for_open():
    hands = open_hand_port(bus := Bus(), G1Settings(hands="inspire_ftp"))
    open_left = STIFF._replace(target_rad=-np.array(g1.OPEN_PINCH_RAD))
    closed_right = STIFF._replace(target_rad=np.array(g1.CLOSED_PINCH_RAD))
    hands.write({"left": open_left, "right": closed_right})
    (left,), (right,) = (bus.written[f"rt/inspire_hand/ctrl/{side}"] for side in "lr")
    assert (left.mode, left.angle_set[:5], right.angle_set[:5]) == (1, [1000] * 5, [0] * 5)


@pytest.mark.parametrize(("pause_s", "least_s", "most_s"), [(0, 0.07, 0.07), (0.5, 0.064, 0.07)])
def test_a_pause_of_the_computer_is_not_counted_as_waiting(monkeypatch, pause_s, least_s, most_s):
    clock = SimpleNamespace(now_s=0.0, monotonic=lambda: clock.now_s)
    monkeypatch.setattr(patience, "time", clock)
    for count, wait_s in enumerate(itertools.islice(patience.waits_s(0.07), 100)):
        clock.now_s += wait_s + (pause_s if count == 2 else 0)
    assert least_s - 1e-9 <= clock.now_s - pause_s <= most_s + 1e-9
