"""A client of the policy server of Physical Intelligence's openpi: MessagePack over a WebSocket."""

from contextlib import ExitStack

from websockets.exceptions import ConnectionClosed, InvalidURI, WebSocketException
from websockets.sync.client import connect

from mpact.vla import wire
from mpact.vla.mapping import ImageKey, KeyMapping, Observation
from mpact.vla.wire import BadReply, ServerError
from mpact_core.errors import InputError
from mpact_core.targets import Targets

_ARMS_AND_HANDS: list[str | int] = ["left_arm", "right_arm", "left_hand", "right_hand"]
# openpi has no G1 of its own. These are the keys of its manual's example.
ARMS_AND_HANDS = KeyMapping(
    rate_hz=30,
    images={"observation/image": ImageKey((224, 224))},
    state={"observation/state": _ARMS_AND_HANDS},
    actions={"actions": _ARMS_AND_HANDS},
)


class OpenpiClient:
    """`address` is HOST:PORT, or a ws:// or wss:// URL."""

    def __init__(
        self,
        address: str,
        mapping: KeyMapping = ARMS_AND_HANDS,
        *,
        token: str = "",
        timeout_s: float = 10.0,
    ) -> None:
        self.mapping, self._address = mapping, address
        self._unanswered = 0
        self._closing = ExitStack()
        try:
            connection = connect(
                address if "://" in address else f"ws://{address}",
                additional_headers={"Authorization": f"Api-Key {token}"} if token else None,
                compression=None,
                max_size=wire.MAX_REPLY_BYTES,
                open_timeout=timeout_s,
                close_timeout=1,
                ping_interval=None,  # the server answers no ping while its policy thinks
                proxy=None,
            )
            self._socket = self._closing.enter_context(connection)
        except (InvalidURI, ValueError):
            raise InputError(f"{address!r} is not HOST:PORT or a ws:// URL") from None
        except (OSError, WebSocketException) as error:
            raise ServerError(f"no openpi server answers at {address}: {error}") from None
        try:
            self._socket.recv(timeout_s)  # it begins with its metadata
        except (TimeoutError, ConnectionClosed):
            self.close()
            raise ServerError(f"{address} is no openpi server: it sent no metadata") from None

    def send(self, observation: Observation, instruction: str) -> None:
        """Ask for actions."""
        mapping = self.mapping
        message: dict[str, object] = {mapping.instruction: instruction}
        message |= {key: mapping.state_vector(key, observation) for key in mapping.state}
        if (image := observation.image) is not None:
            message |= {key: form.prepared(image) for key, form in mapping.images.items()}
        try:
            self._socket.send(wire.pack(message, wire.as_openpi))
        except ConnectionClosed:
            raise ServerError(f"the server at {self._address} has gone") from None
        self._unanswered += 1

    def receive(self, timeout_s: float) -> list[Targets] | None:
        """The chunk that answers the last request; None if it has not come by then."""
        try:
            message = self._socket.recv(timeout_s)
        except TimeoutError:
            return None
        except ConnectionClosed:
            raise ServerError(f"the server at {self._address} has gone") from None
        if isinstance(message, str):  # a traceback, after which it hangs up
            last_line = message.strip().rpartition("\n")[2]
            raise ServerError(f"the server failed: {last_line!r:.300}")
        self._unanswered -= 1
        if self._unanswered > 0:  # it answers a request that was given up
            return None
        reply, actions = wire.unpack(message), {}
        for key in self.mapping.actions:
            if not (isinstance(reply, dict) and key in reply):
                raise BadReply(f"the reply has no {key}")
            actions[key] = wire.numbers(key, reply[key])
        return self.mapping.targets(actions)

    def close(self) -> None:
        """Leave the server, which runs on."""
        self._closing.close()
