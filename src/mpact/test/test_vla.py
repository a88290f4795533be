"""Outside policies, on loopback servers that pack their replies as the real ones do."""

import io
import threading
from contextlib import closing, contextmanager

import msgpack
import msgpack_numpy
import numpy as np
import pytest
import zmq
from hypothesis import given
from hypothesis import strategies as st
from websockets.sync.server import serve

import mpact
from mpact import vla
from mpact.vla import wire

ARM_RAD = [-0.3, 0.4, 0.1, 0.4, 0.2, -0.1, 0.3]
RIGHT_ARM_RAD = [0.1, -0.5, 0.0, 0.8, 0.0, 0.0, 0.0]
INDEX_FIRST_RAD = [-0.9, -0.1, -0.3, -0.2, 0.0, 0.1, 0.4]
LIMBS = ["left_arm", "right_arm", "left_hand", "right_hand", "waist"]
G1_KEYS = {
    "video": ["ego_view"],
    "state": ["left_leg", "right_leg", *LIMBS],
    "action": [*LIMBS, "base_height_command", "navigate_command"],
    "language": ["annotation.human.task_description"],
}
BLIND = vla.KeyMapping(rate_hz=30, actions={"actions": ["left_arm"]})


@pytest.fixture(scope="module")
def robot():
    with mpact.simulate(scene="flat") as robot:
        yield robot


def pack_npy(array):
    np.save(file := io.BytesIO(), array)
    return {"__ndarray_class__": True, "as_npy": file.getvalue()}


def unpack_npy(packed):
    return np.load(io.BytesIO(packed["as_npy"])) if "__ndarray_class__" in packed else packed


def pack_openpi(array):
    described = {b"dtype": array.dtype.str, b"shape": array.shape}
    return {b"__ndarray__": True, b"data": array.tobytes(), **described}


def unpack_openpi(packed):
    if b"__ndarray__" not in packed:
        return packed
    return np.frombuffer(packed[b"data"], packed[b"dtype"]).reshape(packed[b"shape"])


GR00T_VERSIONS = {
    "N1.6": ("__ModalityConfig_class__", pack_npy, unpack_npy),
    "N1.7": ("__ModalityConfig__", msgpack_numpy.encode, msgpack_numpy.decode),
}


@contextmanager
def gr00t_server(policy, version="N1.7", keys=G1_KEYS, token=None):
    marker, pack, unpack = GR00T_VERSIONS[version]
    modalities = {
        name: {marker: True, "as_json": {"delta_indices": [0], "modality_keys": names}}
        for name, names in keys.items()
    }
    ending = threading.Event()

    def answer(request):
        if request.get("api_token") != token:
            return {"error": "Unauthorized: Invalid API token"}
        if request["endpoint"] == "get_action":
            return policy(request["data"]["observation"])
        return modalities if request["endpoint"] == "get_modality_config" else {}

    def work():
        while not ending.is_set():
            if socket.poll(20):
                reply = answer(msgpack.unpackb(socket.recv(), object_hook=unpack))
                socket.send(
                    reply if isinstance(reply, bytes) else msgpack.packb(reply, default=pack)
                )

    with zmq.Context() as context, context.socket(zmq.REP) as socket:
        socket.linger, port = 0, socket.bind_to_random_port("tcp://127.0.0.1")
        (thread := threading.Thread(target=work)).start()
        try:
            yield f"127.0.0.1:{port}"
        finally:
            ending.set()
            thread.join()


@contextmanager
def openpi_server(policy):
    def handle(socket):
        socket.send(msgpack.packb({}))
        for message in socket:
            reply = policy(msgpack.unpackb(message, object_hook=unpack_openpi))
            is_packed = isinstance(reply, bytes | str)
            socket.send(reply if is_packed else msgpack.packb(reply, default=pack_openpi))

    with serve(handle, "127.0.0.1", 0, max_size=None) as server:
        threading.Thread(target=server.serve_forever).start()
        yield f"127.0.0.1:{server.socket.getsockname()[1]}"


def g1_actions(steps=30, **changes):
    row = {
        "left_arm": ARM_RAD,
        "right_arm": RIGHT_ARM_RAD,
        "left_hand": INDEX_FIRST_RAD,
        "right_hand": [0] * 7,
        "waist": [0.5, 0, 0],
        "base_height_command": [0.76],
        "navigate_command": [0.01, -0.02, 0],
    }
    chunks = {key: np.tile(np.float32(value), (1, steps, 1)) for key, value in row.items()}
    return [chunks | changes, {}]


def run_gr00t(robot, policy, **server):
    with gr00t_server(policy, **server) as address, closing(vla.Gr00tClient(address)) as client:
        return vla.run(robot, client, "wave", seconds=1.2)


def run_openpi(robot, policy, mapping=BLIND, seconds=1.2, **options):
    with openpi_server(policy) as address, closing(vla.OpenpiClient(address, mapping)) as client:
        return vla.run(robot, client, "wave", seconds=seconds, **options)


@pytest.mark.parametrize("version", GR00T_VERSIONS)
def test_gr00t_drives_the_g1_with_no_mapping_file(robot, version):
    robot.reset(0)
    seen = []
    result = run_gr00t(robot, lambda sight: seen.append(sight) or g1_actions(), version=version)
    assert result.success and result.chunks and not result.unusable, result
    video, state = seen[0]["video"]["ego_view"], seen[0]["state"]
    assert (video.dtype, video.shape[:2], video.shape[4]) == (np.uint8, (1, 1), 3)
    assert (state["left_leg"].dtype, state["left_leg"].shape) == (np.float32, (1, 1, 6))
    assert state["right_arm"][0, 0] == pytest.approx([0.2, -0.35, 0, 1.2, 0, 0, 0], abs=0.1)
    assert seen[0]["language"] == {"annotation.human.task_description": [["wave"]]}
    now = robot.state()
    assert list(now.joint_rad.values())[15:29] == pytest.approx(ARM_RAD + RIGHT_ARM_RAD, abs=0.1)
    assert now.joint_rad["left_hand_index_0_joint"] == pytest.approx(-0.9, abs=0.05)
    assert now.joint_rad["left_hand_thumb_2_joint"] == pytest.approx(0.4, abs=0.05)
    assert now.playing == "" and abs(now.joint_rad["waist_yaw_joint"]) < 0.1


def test_openpi_drives_a_hand_by_a_mapping_file(robot, tmp_path):
    (path := tmp_path / "keys.yaml").write_text(
        "rate_hz: 30\ninstruction: task\n"
        "images: {cam: {size: [224, 224], channels_first: true}}\n"
        "state: {state: [right_elbow_joint, 2, height]}\n"
        "actions: {actions: [right_position, right_rotvec, right_gripper, 1]}\n"
    )
    seen, actions = [], np.tile([0.25, -0.2, 0.15, 0, 0, 0.3, 0, 99], (50, 1))
    elbow_rad = robot.state().joint_rad["right_elbow_joint"]
    policy = lambda sight: seen.append(sight) or {"actions": actions}  # noqa: E731
    assert run_openpi(robot, policy, vla.KeyMapping.load(path), seconds=1.5).success
    assert (seen[0]["task"], seen[0]["cam"].shape) == ("wave", (3, 224, 224))
    assert not seen[0]["cam"][:, :20].any() and seen[0]["cam"][:, 112].any()
    assert seen[0]["state"] == pytest.approx([elbow_rad, 0, 0, 0.76], abs=0.02)
    hand = robot.hand("right")
    assert hand.position_m == pytest.approx([0.25, -0.2, 0.15], abs=0.01)
    assert hand.rotation[:2, 0] == pytest.approx([np.cos(0.3), np.sin(0.3)], abs=0.07)
    assert hand.aperture_m[0] == pytest.approx(0.11, abs=0.01)


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        (b"", "not MessagePack"),
        (b"\xc1", "not MessagePack"),
        ({}, "has no actions"),
        ({"actions": np.zeros((0, 7))}, "is empty"),
        ({"actions": np.zeros((9, 32))}, "not (steps, 7)"),
        ({"actions": np.full((9, 7), np.nan)}, "finite numbers"),
        ({"actions": np.full((9, 7), 90.0)}, "other units"),
        ({"actions": {b"dtype": "|O", b"data": b"12345678", b"shape": [1]}}, "not a sound array"),
        ("Traceback:\n  File x\nKeyError: 'image'\n", "KeyError"),
    ],
)
def test_bad_replies_of_openpi_move_nothing(robot, reply, reason):
    robot.sleep(0.3)
    before_m = robot.hand("left", commanded=True).position_m
    result = run_openpi(robot, lambda sight: reply)
    assert not result.success and reason in result.reason and not result.chunks
    assert robot.hand("left", commanded=True).position_m == pytest.approx(before_m)


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        (b"ERROR", "not MessagePack"),
        ({"error": "out of memory"}, "out of memory"),
        ([{}, {}], "has no left_arm"),
        (g1_actions(steps=0), "is empty"),
        (g1_actions(waist=np.zeros((1, 5, 3))), "differ in length"),
        (g1_actions(left_arm=np.array([[[None] * 7]])), "not a sound array"),
    ],
)
def test_bad_replies_of_gr00t_end_the_run(robot, reply, reason):
    result = run_gr00t(robot, lambda sight: reply)
    assert (result.success, result.chunks, result.unusable) == (False, 0, 3)
    assert reason in result.reason


@contextmanager
def waiting_on(robot):
    """Yields a function that holds a server's thread for some of the robot's time."""
    ticks = threading.Semaphore(0)
    listener = mpact.Listener(on_state=lambda state: ticks.release())
    robot.listen(listener)

    def wait(seconds):
        while ticks.acquire(blocking=False):
            pass
        all(ticks.acquire(timeout=1) for _ in range(round(seconds / 0.02)))

    yield wait
    robot.stop_listening(listener)


@pytest.mark.parametrize("server", ["gr00t", "openpi"])
def test_a_late_reply_is_dropped_and_the_run_goes_on(robot, server):
    calls, highest_rad = [], [0.0]

    def policy(sight):
        calls.append(sight)
        arm_rad = np.tile(ARM_RAD, (8, 1))
        if len(calls) == 2:
            wait(0.5)
            arm_rad[:, 4] = 1.5
        return g1_actions(8, left_arm=arm_rad[None]) if server == "gr00t" else {"actions": arm_rad}

    watcher = mpact.Listener(on_reference=lambda _, joint_rad: highest_rad.append(joint_rad[19]))
    robot.listen(watcher)
    with waiting_on(robot) as wait:
        result = (run_gr00t if server == "gr00t" else run_openpi)(robot, policy)
    robot.stop_listening(watcher)
    assert result.success and result.late >= 1 and max(highest_rad) < 0.3


def test_a_stop_or_a_silent_server_ends_the_run(robot):
    ended = threading.Event()

    def stop_once(state):
        robot.stop_listening(stopper)
        robot.do([{"do": "stop"}], wait=False)

    with (
        openpi_server(lambda sight: ended.wait() and {}) as address,
        closing(vla.OpenpiClient(address, BLIND)) as client,
    ):
        assert "not answered for 0.1 s" in vla.run(robot, client, "x", timeout_s=0.1).reason
        robot.listen(stopper := mpact.Listener(on_state=stop_once))
        assert vla.run(robot, client, "x").reason == "it was told to stop"
        ended.set()
    with pytest.raises(mpact.MpactError, match="not HOST:PORT"):
        vla.Gr00tClient("no port")


def test_gr00t_names_a_wrong_token_and_a_key_that_has_no_mapping():
    with gr00t_server(None, keys=G1_KEYS | {"state": ["x"]}, token="secret") as address:
        with pytest.raises(mpact.MpactError, match="Invalid API token"):
            vla.Gr00tClient(address)
        with pytest.raises(mpact.MpactError, match="has x; name that under `state`"):
            vla.Gr00tClient(address, token="secret")


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("actions: {a: [left_arm]}", "rate_hz"),
        ("{rate_hz: 30, actions: {a: [left_wing]}}", "unknown part 'left_wing'"),
        ("{rate_hz: 30, actions: {a: [left_elbow_joint]}}", "all joints of the left_arm"),
        ("{rate_hz: 30, actions: {a: [left_arm], b: [left_arm]}}", "twice"),
        ("{rate_hz: 30, actions: {a: [left_arm, left_position]}}", "not both"),
        ("{rate_hz: 30, actions: {a: [waist]}}", "nothing that can be streamed"),
        ("{rate_hz: 30, actions: {a: [left_arm]}, stat: {}}", "unknown field"),
    ],
)
def test_a_wrong_mapping_file_is_explained(tmp_path, text, reason):
    (path := tmp_path / "keys.yaml").write_text(text)
    with pytest.raises(mpact.MpactError, match=rf"keys\.yaml: .*{reason}"):
        vla.KeyMapping.load(path)


@given(st.sampled_from([pack_npy, msgpack_numpy.encode, pack_openpi]), st.randoms())
def test_a_damaged_reply_is_read_or_refused(pack, random):
    sound = msgpack.packb(np.ones((2, 3), np.float32), default=pack)
    for _ in range(20):
        damaged = bytearray(sound)
        damaged[random.randrange(len(sound))] = random.randrange(256)
        try:
            assert np.isfinite(wire.numbers("a", wire.unpack(bytes(damaged)))).all()
        except wire.BadReply as error:
            assert "reply" in str(error)
