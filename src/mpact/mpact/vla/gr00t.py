"""A client of the policy server of NVIDIA's Isaac GR00T, N1.6 and N1.7: MessagePack over ZeroMQ."""

from collections import deque
from contextlib import ExitStack
from typing import Any

import msgspec
import numpy as np
import zmq

from mpact.vla import wire
from mpact.vla.mapping import ImageKey, KeyMapping, Observation
from mpact.vla.wire import BadReply, ServerError
from mpact_core import g1
from mpact_core.errors import InputError
from mpact_core.targets import Targets

_LIMBS: dict[str, list[str | int]] = {
    "waist": ["waist"],
    **{f"{side}_arm": [f"{side}_arm"] for side in g1.SIDES},
    **{f"{side}_hand": [f"{side}_hand_index_first"] for side in g1.SIDES},
}
# GR00T's embodiment `unitree_g1`.
UNITREE_G1 = KeyMapping(
    rate_hz=20,
    images={"ego_view": ImageKey()},
    state={"left_leg": ["left_leg"], "right_leg": ["right_leg"], **_LIMBS},
    actions={**_LIMBS, "base_height_command": ["height"], "navigate_command": ["velocity"]},
)

_REMEMBERED_OBSERVATIONS = 32


class _Modality(msgspec.Struct):
    delta_indices: list[int]  # the steps that it wants, counted from now
    modality_keys: list[str]


class _PackedModality(msgspec.Struct):
    as_json: _Modality
    is_from_n1_6: bool = msgspec.field(default=False, name="__ModalityConfig_class__")


class _Modalities(msgspec.Struct):
    video: _PackedModality
    state: _PackedModality
    action: _PackedModality
    language: _PackedModality


class Gr00tClient:
    """Asks the server which keys its policy has, and sends those. `address` is HOST:PORT."""

    def __init__(
        self,
        address: str,
        mapping: KeyMapping = UNITREE_G1,
        *,
        token: str = "",
        timeout_s: float = 10.0,
    ) -> None:
        self.mapping = mapping
        self._address, self._token = address.removeprefix("tcp://"), token
        self._history = deque[Observation](maxlen=_REMEMBERED_OBSERVATIONS)
        self._array_form: wire.ArrayForm = wire.as_msgpack_numpy
        with ExitStack() as exits:
            self._socket = exits.enter_context(exits.enter_context(zmq.Context()).socket(zmq.REQ))
            self._socket.linger, self._socket.maxmsgsize = 0, wire.MAX_REPLY_BYTES
            # A request may then be given up, and its reply is never taken for the next one's.
            self._socket.req_relaxed = self._socket.req_correlate = True
            try:
                self._socket.connect(f"tcp://{self._address}")
            except zmq.ZMQError:
                raise InputError(f"{address!r} is not HOST:PORT") from None
            self._modalities = self._read_modalities(timeout_s)
            self._call("reset", {"options": None}, timeout_s)
            self._exits = exits.pop_all()

    def send(self, observation: Observation, instruction: str) -> None:
        """Ask for actions. Every array has a batch of one, and then its steps in time."""
        self._history.append(observation)
        mapping, video, state = self.mapping, self._modalities.video, self._modalities.state
        frames = [each.image for each in self._past(video.as_json) if each.image is not None]
        states = self._past(state.as_json)
        packed = {
            "video": {
                key: np.array([[mapping.images[key].prepared(frame) for frame in frames]])
                for key in video.as_json.modality_keys
            },
            "state": {
                key: np.array([[mapping.state_vector(key, each) for each in states]])
                for key in state.as_json.modality_keys
            },
            "language": {
                key: [[instruction]] for key in self._modalities.language.as_json.modality_keys
            },
        }
        self._request("get_action", {"observation": packed, "options": None})

    def receive(self, timeout_s: float) -> list[Targets] | None:
        """The chunk that answers the last request; None if it has not come by then."""
        if not self._socket.poll(round(1000 * timeout_s)):
            return None
        reply = self._reply()
        if not (isinstance(reply, list) and reply and isinstance(reply[0], dict)):
            raise BadReply("the reply holds no actions")
        actions = {}
        for key in self._modalities.action.as_json.modality_keys:
            if key not in reply[0]:
                raise BadReply(f"the reply has no {key}")
            batch = wire.numbers(key, reply[0][key])
            if batch.ndim != 3 or len(batch) != 1:
                raise BadReply(
                    f"the reply's {key} has shape {batch.shape}, not (1, steps, numbers)"
                )
            actions[key] = batch[0]
        return self.mapping.targets(actions)

    def close(self) -> None:
        """Leave the server, which runs on."""
        self._exits.close()

    def _read_modalities(self, timeout_s: float) -> _Modalities:
        try:
            found = msgspec.convert(self._call("get_modality_config", None, timeout_s), _Modalities)
        except msgspec.ValidationError as error:
            raise ServerError(
                f"{self._address} is no server of GR00T N1.6 or N1.7: {error}"
            ) from None
        for section, mapped, modality in (
            ("images", self.mapping.images, found.video),
            ("state", self.mapping.state, found.state),
            ("actions", self.mapping.actions, found.action),
        ):
            if missing := [key for key in modality.as_json.modality_keys if key not in mapped]:
                raise InputError(
                    f"the policy has {', '.join(missing):.300}; name that under `{section}` in a "
                    "mapping file"
                )
        if found.action.is_from_n1_6:
            self._array_form = wire.as_npy
        return found

    def _past(self, modality: _Modality) -> list[Observation]:
        """For each step that the policy wants, the observation that was nearest to it in time."""
        ages_s = self._history[-1].time_s - np.array([each.time_s for each in self._history])
        wanted_s = -np.array(modality.delta_indices) / self.mapping.rate_hz
        return [self._history[int(np.abs(ages_s - age_s).argmin())] for age_s in wanted_s]

    def _call(self, endpoint: str, data: object, timeout_s: float) -> Any:
        self._request(endpoint, data)
        if not self._socket.poll(round(1000 * timeout_s)):
            raise ServerError(f"no GR00T server answers at {self._address}")
        return self._reply()

    def _request(self, endpoint: str, data: object) -> None:
        request = {"endpoint": endpoint, "data": data or {}}
        if self._token:
            request["api_token"] = self._token
        try:
            self._socket.send(wire.pack(request, self._array_form), zmq.NOBLOCK)
        except zmq.Again:
            raise ServerError(f"the server at {self._address} has gone") from None

    def _reply(self) -> Any:
        reply = wire.unpack(self._socket.recv_multipart()[0])
        if isinstance(reply, dict) and "error" in reply:
            raise BadReply(f"the server says: {reply['error']!r:.300}")
        return reply
