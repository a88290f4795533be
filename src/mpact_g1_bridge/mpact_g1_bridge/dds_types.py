"""The robot's message types that Unitree's Python SDK lacks. Importing this loads Cyclone DDS."""

from dataclasses import dataclass

from cyclonedds.idl import IdlStruct
from cyclonedds.idl.annotations import autoid, final
from cyclonedds.idl.types import float32, int8, int16, sequence, uint8, uint32


@dataclass
@final
@autoid("sequential")
class SportModeState(IdlStruct, typename="unitree_hg.msg.dds_.SportModeState_"):  # type: ignore[call-arg]
    """The state of Unitree's controller, as the C++ SDK's SportModeState_.hpp has it."""

    fsm_id: uint32
    fsm_mode: uint32
    task_id: uint32
    task_time: float32


@dataclass
@final
@autoid("sequential")
class InspireFtpCommand(IdlStruct, typename="inspire.inspire_hand_ctrl"):  # type: ignore[call-arg]
    """For one FTP hand, as Unitree's developer guide has it. `mode` says which lists count."""

    pos_set: sequence[int16, 6]
    angle_set: sequence[int16, 6]
    force_set: sequence[int16, 6]
    speed_set: sequence[int16, 6]
    mode: int8


@dataclass
@final
@autoid("sequential")
class InspireFtpState(IdlStruct, typename="inspire.inspire_hand_state"):  # type: ignore[call-arg]
    """From one FTP hand."""

    pos_act: sequence[int16, 6]
    angle_act: sequence[int16, 6]
    force_act: sequence[int16, 6]
    current: sequence[int16, 6]
    err: sequence[uint8, 6]
    status: sequence[uint8, 6]
    temperature: sequence[uint8, 6]
