"""Unitree's DDS through its SDK. Never import this in a process that has rclpy."""

import os
import runpy
import socket
from importlib.metadata import PackageNotFoundError, distribution, version
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from mpact_core.errors import SetupError, require_choice
from mpact_g1_bridge.settings import LOOPBACK

CYCLONE_VERSION = "0.10.2"

LOW_STATE, BATTERY, TORSO_IMU = "rt/lowstate", "rt/lf/bmsstate", "rt/secondary_imu"
FSM_STATE = "rt/sportmodestate"
COMMAND = {"whole-body": "rt/lowcmd", "arms": "rt/arm_sdk"}

# The SDK's own configuration logs to disk, and multicasts even on loopback.
_CONFIGURATION = """<CycloneDDS><Domain Id="any">
  <General><Interfaces><NetworkInterface name="$__IF_NAME__$"/></Interfaces>{general}</General>
  {discovery}
</Domain></CycloneDDS>"""
_NO_MULTICAST = "<AllowMulticast>false</AllowMulticast>"
_LOCAL_PEERS = """<Discovery>
  <ParticipantIndex>auto</ParticipantIndex><MaxAutoParticipantIndex>20</MaxAutoParticipantIndex>
  <Peers><Peer address="127.0.0.1"/></Peers>
</Discovery>"""


def require_sdk() -> None:
    """Raise unless Unitree's SDK is installed, with the Cyclone DDS that the robot runs."""
    try:
        found = version("cyclonedds")
    except PackageNotFoundError:
        found = None
    if found is None or find_spec("unitree_sdk2py") is None:
        raise SetupError("Unitree's SDK is not installed; follow docs/hardware.md")
    if found != CYCLONE_VERSION:
        raise SetupError(
            f"cyclonedds {found} is installed, but the robot runs {CYCLONE_VERSION}, which other "
            f"versions' discovery data can crash; install cyclonedds=={CYCLONE_VERSION}"
        )


def _choose_cyclone_library() -> None:
    """Left alone, the binding prefers any other on this computer to the one it was built for."""
    note = distribution("cyclonedds").locate_file("cyclonedds/__library__.py")
    library = Path(runpy.run_path(str(note))["library_path"])
    if library.exists():
        os.environ["CYCLONEDDS_HOME"] = str(library.parents[1])


def loaded_cyclone_libraries() -> list[str]:
    """The files of Cyclone DDS that this process has loaded."""
    mappings = Path("/proc/self/maps").read_text().splitlines()
    return sorted({line.split(maxsplit=5)[5] for line in mappings if "/libddsc." in line})


class Bus:
    """One for a process, as the SDK allows one domain. Types are named by the SDK's classes."""

    def __init__(self, interface: str, domain: int) -> None:
        require_sdk()
        require_choice("network interface", interface, [name for _, name in socket.if_nameindex()])
        _choose_cyclone_library()
        from cyclonedds.domain import DomainParticipant
        from unitree_sdk2py.core import channel
        from unitree_sdk2py.idl.unitree_api.msg import dds_ as api
        from unitree_sdk2py.idl.unitree_go.msg import dds_ as go
        from unitree_sdk2py.idl.unitree_hg.msg import dds_ as hg

        libraries = loaded_cyclone_libraries()
        if len(libraries) > 1 or not libraries[0].endswith(f".so.{CYCLONE_VERSION}"):
            raise SetupError(
                f"the Cyclone DDS library must be {CYCLONE_VERSION} and no other, as on the robot, "
                f"but this process has {', '.join(libraries)}; see docs/hardware.md"
            )
        general, discovery = (_NO_MULTICAST, _LOCAL_PEERS) if interface == LOOPBACK else ("", "")
        channel.ChannelConfigHasInterface = _CONFIGURATION.format(
            general=general, discovery=discovery
        )
        if not channel.ChannelFactory().Init(domain, interface):
            raise SetupError(f"DDS could not start on {interface}; is it up, with an address?")
        self.api, self.go, self.hg = api, go, hg
        self._participant = DomainParticipant(domain)

    def reader(self, topic: str, kind: type, depth: int = 1) -> "Reader":
        """Hears every writer but this bus's own, and keeps the newest `depth` samples."""
        from cyclonedds.qos import Policy, Qos
        from cyclonedds.sub import DataReader

        qos = Qos(Policy.IgnoreLocal.Participant, Policy.History.KeepLast(depth))
        return Reader(DataReader(self._participant, self._topic(topic, kind), qos), kind)

    def writer(self, topic: str, kind: type) -> "Writer":
        """A writer with the quality of service that the SDK's own have."""
        from cyclonedds.pub import DataWriter

        return Writer(DataWriter(self._participant, self._topic(topic, kind)))

    def _topic(self, name: str, kind: type) -> Any:
        from cyclonedds.topic import Topic

        return Topic(self._participant, name, kind)


class Reader:
    """Taking never waits: without a sample, it gives None."""

    def __init__(self, entity: Any, kind: Any) -> None:
        # Private, but the only way past the per-field decoding; the version is pinned.
        from cyclonedds._clayer import ddspy_take

        self._entity, self._kind, self._take = entity, kind, ddspy_take

    def take_bytes(self) -> bytes | None:
        """The next sample, as it came over the wire."""
        samples = self._take(self._entity._ref, 1)
        has_data = isinstance(samples, list) and samples and samples[0][1].valid_data
        return samples[0][0] if has_data else None

    def take(self) -> Any:
        """The next sample, as an object of the topic's type."""
        data = self.take_bytes()
        return data and self._kind.deserialize(data)


class Writer:
    """A failed write raises nothing: a dead link shows as a lost state."""

    def __init__(self, entity: Any) -> None:
        from cyclonedds._clayer import ddspy_write

        self._entity, self._write = entity, ddspy_write

    def write_bytes(self, data: bytes) -> None:
        """Send a sample that is already in its wire form."""
        self._write(self._entity._ref, data)

    def write(self, sample: Any) -> None:
        """Send an object of the topic's type."""
        data = sample.serialize()
        self.write_bytes(data + bytes(-len(data) % 4))
