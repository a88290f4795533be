"""The context node: CLIP features on request, far from the 50 Hz loop."""

from typing import Any

from sensor_msgs.msg import Image

from mpact_core.errors import MpactError
from mpact_node import interface
from mpact_node.messages import from_image_message, to_floats32, to_ns
from mpact_node.node import StackNode, run_node
from mpact_perception.clip import Clip
from mpact_perception.settings import ContextSettings


class ContextNode(StackNode):
    def __init__(self) -> None:
        super().__init__("context")
        self._settings = self.declare_settings(ContextSettings)
        self._clip = Clip(self._settings.clip_folder, self._settings.provider)
        self._clip.load()
        self._image: Image | None = None
        self._seen = interface.CONTEXT_IMAGE.publisher(self)
        interface.IMAGE.subscribe(self, self._on_image)
        self.serve(interface.ENCODE_CONTEXT, self._encode)
        self.start_heartbeat()

    def _on_image(self, image: Image) -> None:
        self._image = image
        self.wake()

    async def _encode(self, request: Any, response: Any) -> Any:
        try:
            response.text_features = to_floats32(self._clip.text_features(request.instruction))
            if not request.text_only:
                frame = await self._frame_from(to_ns(request.not_before))
                image = self._clip.image_features(from_image_message(frame), pooled=request.pooled)
                response.image_features, response.image_stamp = (
                    to_floats32(image),
                    frame.header.stamp,
                )
                self._seen.publish(frame)  # for the recording, which has no room for every frame
            response.success = True
        except MpactError as error:
            response.message = str(error)
        return response

    async def _frame_from(self, stamp_ns: int) -> Image:
        await self.until(
            lambda: self._image and to_ns(self._image.header.stamp) >= stamp_ns,
            f"no fresh frame came on {interface.IMAGE.name}; check the camera and its clock",
            self._settings.image_timeout_s,
        )
        return self._image


def main() -> None:
    run_node(ContextNode)


if __name__ == "__main__":
    main()
