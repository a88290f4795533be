"""The node that sees, named `context`: looks and CLIP features, far from the 50 Hz loop."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from visualization_msgs.msg import MarkerArray

from mpact_core.errors import MotionError, MpactError, SetupError
from mpact_core.scene import Look
from mpact_node import interface
from mpact_node.messages import from_image_message, to_floats32, to_ns, to_time
from mpact_node.node import StackNode, run_node
from mpact_node.scene_messages import to_hazards_message, to_look_response, to_scene_message
from mpact_perception.calibration_file import write_calibration
from mpact_perception.camera_feed import CameraFeed
from mpact_perception.clip import Clip
from mpact_perception.lookout import LOOKOUT_PERIOD_NS, Lookout
from mpact_perception.markers import scene_markers
from mpact_perception.perception import Perception
from mpact_perception.settings import PerceptionSettings

_WATCH_PERIOD_S = 1.0


class PerceptionNode(StackNode):
    """Looks when it is asked to, and once a second while RViz shows the scene."""

    def __init__(self) -> None:
        super().__init__("context")
        self._settings = settings = self.declare_settings(PerceptionSettings)
        self._clip = Clip(settings.clip_folder, settings.provider)
        self._perception = Perception(self._clip, settings)
        try:
            self._perception.load()
        except SetupError as error:
            if settings.clip_folder:
                raise
            # A robot without internet still balances, moves and sees obstacles.
            print(f"context: nothing can be named for now: {error}", flush=True)
        self._feed = CameraFeed(self, settings)
        self._seen = interface.CONTEXT_IMAGE.publisher(self)
        self._scenes = interface.SCENE.publisher(self)
        self._markers = self.create_publisher(MarkerArray, "scene_markers", interface.LATCHED)
        self._lookout, self._watched_ns = Lookout(settings), 0
        self._hazards = interface.HAZARDS.publisher(self)
        self.every(LOOKOUT_PERIOD_NS / 1e9 / 2, self._look_out)
        interface.RESTARTED.subscribe(self, self._on_restart)
        self._is_hanging = False
        interface.STATUS.subscribe(self, self._on_status)
        self.serve(interface.LOOK, self._on_look)
        self.serve(interface.FORGET_SCENE, self._on_forget)
        self.serve(interface.CALIBRATE, self._on_calibrate)
        self.serve(interface.ENCODE_CONTEXT, self._on_encode)
        self.every(_WATCH_PERIOD_S, self._watch)
        self.start_heartbeat()

    async def _on_look(self, request: Any, response: Any) -> Any:
        since_ns = to_ns(request.not_before) or self._feed.now_ns
        try:
            with suppress(MotionError):  # asking for the frame then says which part of it lacks
                await self.until(
                    lambda: not self._feed.what_lacks(since_ns), "", self._settings.image_timeout_s
                )
            look = self._look(since_ns, list(request.names), name_all=request.name_all)
        except MpactError as error:
            response.message = str(error)
            return response
        return to_look_response(look, with_frame=request.with_frame)

    def _watch(self) -> None:
        if self._markers.get_subscription_count():
            with suppress(MpactError):  # a look that somebody asks for gives the reason
                self._look(self._feed.now_ns - round(_WATCH_PERIOD_S * 1e9), [], name_all=False)

    def _look(self, since_ns: int, names: list[str], *, name_all: bool) -> Look:
        frame, joint_rad = self._feed.frame_since(since_ns)
        look = self._perception.look(frame, joint_rad, names, name_all=name_all)
        self._scenes.publish(to_scene_message(look.scene))
        if self._markers.get_subscription_count():
            self._markers.publish(scene_markers(look.scene))
        return look

    def _look_out(self) -> None:
        if self._feed.what_lacks(self._watched_ns + LOOKOUT_PERIOD_NS // 2):
            return
        with suppress(MpactError):  # a look that somebody asks for gives the reason
            frame, joint_rad = self._feed.frame_since(self._watched_ns)
            self._watched_ns = frame.stamp_ns
            hazards = self._lookout.watch(frame, joint_rad)
            self._hazards.publish(to_hazards_message(hazards, frame.stamp_ns))

    def _on_status(self, status: Any) -> None:
        """From the gantry the floor looked like a drop, and every table too low."""
        was_hanging, self._is_hanging = self._is_hanging, status.mode == "holding"
        if was_hanging and not self._is_hanging:
            self._on_restart(status.stamp)

    def _on_restart(self, stamp: Any) -> None:
        self._forget()
        self._lookout.forget()
        self._watched_ns = to_ns(stamp)
        self._hazards.publish(to_hazards_message(self._lookout.hazards, self._watched_ns))

    def _forget(self) -> None:
        self._perception.forget()
        self._scenes.publish(interface.SCENE.type())

    def _on_forget(self, _: Any, response: Any) -> Any:
        self._forget()
        response.success = True
        return response

    def _on_calibrate(self, _: Any, response: Any) -> Any:
        try:
            calibration = self._perception.calibrate()
            self._feed.describe(replace(self._settings, camera_mount=calibration.camera_mount))
            if self._settings.calibration:
                write_calibration(Path(self._settings.calibration), calibration)
        except (MpactError, OSError) as error:
            response.message = str(error)
            return response
        return type(response)(success=True, file=self._settings.calibration, **vars(calibration))

    async def _on_encode(self, request: Any, response: Any) -> Any:
        try:
            response.text_features = to_floats32(self._clip.text_features(request.instruction))
            if not request.text_only:
                await self._encode_image(request, response)
            response.success = True
        except MpactError as error:
            response.message = str(error)
        return response

    async def _encode_image(self, request: Any, response: Any) -> None:
        await self.until(
            lambda: self._feed.colour_since(to_ns(request.not_before)),
            f"no fresh frame came on {interface.IMAGE.name}; check the camera and its clock",
            self._settings.image_timeout_s,
        )
        if image := self._feed.colour_since(0):
            colour = from_image_message(image.message)
            features = self._clip.image_features(colour, pooled=request.pooled)
            response.image_features = to_floats32(features)
            response.image_stamp = image.message.header.stamp = to_time(image.stamp_ns)
            self._seen.publish(image.message)  # for the recording, which has no room for all


def main() -> None:
    """Run the node."""
    run_node(PerceptionNode)


if __name__ == "__main__":
    main()
