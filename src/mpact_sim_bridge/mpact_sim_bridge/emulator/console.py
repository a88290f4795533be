"""The operator's end of a running emulator."""

import time

from mpact_core.channel import Channel, Message
from mpact_core.errors import InputError, SetupError
from mpact_sim_bridge.settings import EmulatorSettings

_TIMEOUT_S = 10.0


class Console:
    """A connection to the emulator's control socket."""

    def __init__(self, settings: EmulatorSettings) -> None:
        channel = Channel.connect(settings.emulator_name)
        if channel is None:
            raise SetupError("no emulator is running; start one with: mpact emulate")
        self._channel = channel

    def send(self, line: str) -> Message:
        """Have the emulator obey a line, and return its status."""
        return self._ask({"line": line})

    def operate(self, line: str) -> Message:
        """As `send`, but return only when any buttons have been let go again."""
        status = self.send(line)
        while status["pressing"]:
            time.sleep(0.05)
            status = self.send("status")
        return status

    def snapshot(self) -> Message:
        """The `scene`, its `seed` and its `qpos`, and the wall time at which it held."""
        return self._ask({})

    def outcome(self) -> Message:
        """The fields of the referee's `Outcome`."""
        return self._ask({"outcome": True})

    def close(self) -> None:
        """Hang up. The emulator runs on."""
        self._channel.close()

    def _ask(self, request: Message) -> Message:
        self._channel.send(request)
        if not (answers := self._channel.receive(_TIMEOUT_S)):
            raise SetupError("the emulator does not answer")
        if "error" in answers[-1]:
            raise InputError(answers[-1]["error"])
        return answers[-1]
