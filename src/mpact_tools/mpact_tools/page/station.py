"""What stands between the browsers' tabs and the robot: the news for them, and their orders."""

import math
import random
import time
from collections import deque
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from typing import Any

import msgspec

from mpact import Abilities, HandDecision, Listener, MpactError, Robot, RobotStatus
from mpact_core.arrays import RgbImage
from mpact_core.errors import InputError, MotionError, SetupError
from mpact_core.g1 import Side
from mpact_core.scene import Scene
from mpact_tools.page import orders, wording
from mpact_tools.page.history import History
from mpact_tools.page.robot_drawing import LinkPoses, link_meshes
from mpact_tools.page.scene_drawing import SceneDrawing, arrows_of, as_jpeg
from mpact_tools.page.stopping import StopButton

WATCH_PERIOD_S = 0.06
_PICTURE_PERIOD_S, _LOOK_PERIOD_S = 0.3, 3.0  # of the robot's time
_LIVE_S = 1.5  # a robot whose clock has stood for longer is not live
_MOST_WAITING_ORDERS = 50
_PUSH_M_S = 0.8
_RAISED_WRISTS_M: dict[Side, tuple[float, float, float]] = {
    "left": (0.22, 0.21, 0.18),
    "right": (0.22, -0.21, 0.18),
}


@dataclass(eq=False)
class Tab:
    """One open copy of the page."""

    sent: dict[str, bytes] = field(default_factory=dict)  # the news that it has, by topic
    replies: deque[dict[str, str]] = field(default_factory=deque)  # for this tab alone
    steering: dict[str, float] = field(default_factory=dict)  # the amounts that it set
    is_open: bool = True

    def reply(self, order: orders.Order, **answer: str) -> None:
        """Tell this tab alone what came of an order."""
        self.replies.append({"to": str(order.__struct_config__.tag), **answer})


@dataclass(frozen=True)
class _WaitingOrder:
    order: orders.Order
    tab: Tab
    stop_presses: int  # as it arrived; a later Stop voids it
    outages: int  # likewise


class Station:
    """Tabs' threads only queue orders and read news. They never wait for the robot.

    `watch`, `do_slow_work` and `stop.deliver` are each called over and over. On a stack that runs
    by the wall clock, each has a thread and a `Robot` of its own, so none waits for another.
    """

    def __init__(self, *, is_teleop: bool = False) -> None:
        self._is_teleop = is_teleop  # then things need no names, and pictures go another way
        self.stop = StopButton()
        self.tabs: list[Tab] = []  # a closed one stays until its motion has been ended
        self._news: dict[str, bytes] = {}  # JSON by topic
        self._quick_orders, self._slow_orders = deque[_WaitingOrder](), deque[_WaitingOrder]()
        self._advanced_s, self._is_in_process = -math.inf, False
        self._outages = 0  # how often it has come back to life
        self._status: RobotStatus | None = None
        self._forget()

    @property
    def is_live(self) -> bool:
        """Whether the news is the truth. In this process, no time passes unwatched."""
        return self._is_in_process or time.monotonic() - self._advanced_s < _LIVE_S

    @property
    def is_needed(self) -> bool:
        """Whether there is anything to be connected to the robot for."""
        return bool(self.tabs) or self.stop.is_pending

    @property
    def obstacle(self) -> str:
        """Why the page should move nothing now, whatever the robot last said; or empty."""
        if self.stop.is_pending:
            return "Stop was pressed"
        return "" if self.is_live else "The robot was not live"

    def news_for(self, tab: Tab) -> bytes:
        """As JSON, all that has changed since the tab last asked."""
        news = self._news.copy()
        changed = {
            name: msgspec.Raw(new) for name, new in news.items() if tab.sent.get(name) != new
        }
        replies = [tab.replies.popleft() for _ in range(len(tab.replies))]
        tab.sent = news
        link = {
            "is_live": self.is_live,
            "is_stopping": self.stop.is_pending,
            "stop_presses": self.stop.presses,
        }
        return msgspec.json.encode({**link, "replies": replies, "changed": changed})

    def take(self, order: orders.Order, tab: Tab) -> None:
        """Queue an order."""
        queue = self._slow_orders if isinstance(order, orders.SLOW_ORDERS) else self._quick_orders
        presses = order.stop_presses if isinstance(order, orders.Resume) else self.stop.presses
        if len(queue) < _MOST_WAITING_ORDERS:
            queue.append(_WaitingOrder(order, tab, presses, self._outages))
        else:
            tab.reply(order, refusal="Too many commands are waiting")

    def begin_watching(self, robot: Robot) -> None:
        """Call this with each new `Robot` that `watch` will be given."""
        self._forget()
        robot.listen(Listener(on_decision=self._on_decision))

    def watch(self, robot: Robot) -> None:
        """Let a moment pass, bring the news up to date, and carry out the quick orders."""
        with suppress(SetupError):  # the stack does not answer, and the tabs will be told so
            robot.sleep(WATCH_PERIOD_S)
            robot.wait_until(lambda: True)  # ends the results whose nodes have gone
            self._observe(robot)
            for tab in [tab for tab in self.tabs if not tab.is_open]:
                self._end_motion_of(tab, robot)
                if not any(entry.sender is tab for entry in self._history.running):
                    self.tabs.remove(tab)
        self._carry_out(self._quick_orders, robot)

    def do_slow_work(self, robot: Robot) -> None:
        """Carry out the slow orders, make the meshes, and look while the robot is idle."""
        self._carry_out(self._slow_orders, robot)
        if self._poses and "meshes" not in self._news:
            self._post("meshes", link_meshes(self._poses.urdf))
        status = self._status
        if status and self.is_live and self._is_look_due(status):
            self._looked_s = status.time_s
            try:
                self._drawing.learn_colours(robot.look(name_all=not self._is_teleop))
                self._post("blindness", "")
            except MpactError as error:
                self._post("blindness", wording.plain_reason(str(error)))

    def _forget(self) -> None:
        self._history, self._drawing = History(), SceneDrawing()
        self._poses: LinkPoses | None = None
        self._drawn: tuple[Scene, int] | None = None  # the scene, and its colours' count
        self._image: RgbImage | None = None
        self._decision: HandDecision | None = None
        self._pictured_s = self._looked_s = -math.inf
        self._stop_presses = self.stop.presses
        self._was_stopped = self.stop.is_latched = False

    def _is_look_due(self, status: RobotStatus) -> bool:
        is_idle = not (status.owners or status.playing or self._history.running)
        is_old = abs(status.time_s - self._looked_s) >= _LOOK_PERIOD_S
        return is_idle and is_old and self._image is not None

    def _post(self, topic: str, value: object) -> None:
        self._news[topic] = msgspec.json.encode(value)

    def _on_decision(self, decision: HandDecision) -> None:
        self._decision = decision

    def _observe(self, robot: Robot) -> None:
        self._poses = self._poses or LinkPoses(robot.backend.robot_settings())
        presses = self.stop.presses
        self._history.note_endings(is_stopping=presses != self._stop_presses)
        self._stop_presses = presses
        self._history.add_foreign(robot.tasks())
        abilities, status = robot.abilities(), robot.state()
        if abs(status.time_s - self._pictured_s) >= _PICTURE_PERIOD_S:
            self._pictured_s, self._image = status.time_s, robot.image()
            self._post("has_picture", self._image is not None)
            if self._image is not None and not self._is_teleop:
                self._post("picture", as_jpeg(self._image))
        if (drawn := (robot.scene(), self._drawing.colour_changes)) != self._drawn:
            self._drawn = drawn
            self._post("scene", self._drawing.as_json(drawn[0]))
        if poses := self._poses.if_moved(status):
            self._post("poses", poses)
        if not self._history.running_task:
            self._decision = None
        decision = self._decision
        self._post("arrows", arrows_of(decision) if decision and not decision.is_done else None)
        self._post("history", self._history.as_json())
        self._post("offer", _offer(abilities) | {"is_teleop": self._is_teleop})
        self._post("status", self._status_as_json(status, abilities))
        if self._status and status.time_s != self._status.time_s:
            self._outages += not self.is_live
            self._advanced_s = time.monotonic()
        self._status, self._is_in_process = status, abilities.platform == "in_process"

    def _status_as_json(self, status: RobotStatus, abilities: Abilities) -> dict[str, Any]:
        is_stopped = "stop" in status.faults
        if self._was_stopped and not is_stopped:
            self.stop.is_latched = False
        self._was_stopped = is_stopped
        is_own_stop = self.stop.is_latched or self.stop.is_pending
        task = self._history.running_task
        battery_share = status.readings.get("battery_share", math.nan)
        summary = wording.summarise(
            status, abilities, task, is_own_stop=is_own_stop, is_teleop=self._is_teleop
        )
        return {
            **asdict(summary),
            "takes_commands": status.mode == "tracking" and not status.faults,
            "is_armed": status.mode not in ("idle", "damping", "off"),
            "can_resume": wording.can_resume(status, abilities),
            "playing": status.playing,
            "steering": status.steering,
            "battery_share": round(battery_share, 2),
        }

    def _carry_out(self, waiting: deque[_WaitingOrder], robot: Robot) -> None:
        while waiting:
            one = waiting.popleft()
            try:
                if one.stop_presses != self.stop.presses or self.stop.is_pending:
                    raise MotionError("not sent, because Stop was pressed")
                if not (self.is_live and one.outages == self._outages and one.tab.is_open):
                    raise MotionError("not sent, because the robot was not live")
                self._obey(one.order, one.tab, robot)
            except MpactError as error:
                one.tab.reply(one.order, refusal=wording.plain_reason(str(error)))
            finally:
                clears_stop = isinstance(one.order, orders.Resume | orders.Reset)
                if clears_stop and one.stop_presses != self.stop.presses:
                    self.stop.press()  # the Stop came later, but may have reached the robot first

    def _obey(self, order: orders.Order, tab: Tab, robot: Robot) -> None:
        match order:
            case orders.Instruct(text):
                self._history.add(text, robot.do(text, wait=False), tab)
            case orders.Play(skill):
                if skill not in robot.abilities().skills:  # `play` would take it for a file
                    raise InputError("the robot has no such skill")
                self._history.add(wording.label_of(skill), robot.play(skill, wait=False), tab)
            case orders.Steer(amounts):
                if not amounts.keys() <= robot.abilities().controls.keys():
                    raise InputError("the robot has no such control")
                tab.steering |= amounts
                robot.steer(release=False, **amounts)
            case orders.RaiseHands():
                for side, position_m in _RAISED_WRISTS_M.items():
                    result = robot.move_hand(side, position_m, wait=False)
                    self._history.add(f"Raise the {side} hand", result, tab)
            case orders.Cancel(number):
                self._cancel(number, tab, robot)
            case orders.Push():
                angle_rad = random.uniform(0, math.tau)
                robot.push([_PUSH_M_S * math.cos(angle_rad), _PUSH_M_S * math.sin(angle_rad), 0])
            case orders.Resume():
                robot.resume()
            case orders.Reset():
                robot.reset()
                self._history.clear()
                self._looked_s = -math.inf
            case orders.NameObject(object_id):
                tab.reply(order, words=self._drawing.words_for(robot, object_id))

    def _cancel(self, number: int, tab: Tab, robot: Robot) -> None:
        for entry in self._history.running:
            if entry.number == number and entry.sender:
                robot.cancel(entry.result, wait=False)
            elif entry.number == number:  # only its own program can cancel it
                self._history.add("stop", robot.do("stop", wait=False), tab)

    def _end_motion_of(self, tab: Tab, robot: Robot) -> None:
        for entry in self._history.running:
            if entry.sender is tab:
                robot.cancel(entry.result, wait=False)
        if steered := [name for name, amount in tab.steering.items() if amount]:
            with suppress(MotionError):  # the supervisor has dropped all steering already
                robot.steer(release=False, **dict.fromkeys(steered, 0.0))


def _offer(abilities: Abilities) -> dict[str, Any]:
    controls = [
        {"name": name, "lowest": lowest, "highest": highest}
        | asdict(wording.label_of_control(name))
        for name, (lowest, highest) in abilities.controls.items()
        if lowest < highest and not name[1:].isdecimal()  # the spectral ones are too many
    ]
    return {
        "platform": abilities.platform,
        "takes_instructions": abilities.takes_instructions,
        "skills": [{"name": name, "label": wording.label_of(name)} for name in abilities.skills],
        "controls": controls,
    }
