"""The page's files and sockets, which no other site may use."""

import errno
import logging
import socket
import threading
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, closing, suppress
from functools import partial

import msgspec
from websockets.exceptions import ConnectionClosed
from websockets.protocol import State
from websockets.sync import server as websocket_server
from websockets.sync.server import ServerConnection

from mpact import Listener, Robot
from mpact_core.errors import InputError, SetupError
from mpact_tools.page import orders
from mpact_tools.page.access import LOOPBACK_ONLY, Access
from mpact_tools.page.files import answer_http
from mpact_tools.page.scene_drawing import as_jpeg
from mpact_tools.page.station import WATCH_PERIOD_S, Station, Tab
from mpact_tools.settings import PageSettings
from mpact_tools.teleop.clutch import Operator
from mpact_tools.teleop.session import Teleoperation

_PORTS_TRIED = 100
_LARGEST_ORDER_BYTES = 8192
_PING_S, _SILENT_TAB_S = 1.0, 5.0
_IDLE_S = 0.2
_STREAM_PERIOD_S = 0.05  # at most; each wish is streamed as it arrives
_OPERATORS_PICTURE_PX = 848
_LINGER_S = 5.0  # the robot stays connected through a reload

Connect = Callable[[], AbstractContextManager[Robot]]
Work = Callable[[Robot], None]

_ORDER_READER = msgspec.json.Decoder(orders.Order | orders.Poll)
_library_log = logging.getLogger("mpact.page.websockets")
_library_log.setLevel(logging.CRITICAL)  # it reports each idle connection that a browser drops


class PageServer:
    """Listens from the start, and until `close`. A `drive_` method must join it to a robot."""

    def __init__(
        self,
        port: int = PageSettings.port,
        teleop: Teleoperation | None = None,
        access: Access = LOOPBACK_ONLY,
    ) -> None:
        """It takes the first free port from `port` on, or any if that is zero.

        With `teleop`, the page has that in place of instructions and skills.
        """
        self._station, self._teleop = Station(is_teleop=teleop is not None), teleop
        self._sockets: dict[str, Callable[[ServerConnection], None]] = {
            "/orders": self._take_orders,
            "/stop": self._take_stops,
        }
        if teleop:
            self._sockets["/teleop"] = partial(_take_wishes, teleop)
            self._sockets["/camera"] = partial(_send_pictures, teleop)
        self._closed = threading.Event()
        self._connections: set[ServerConnection] = set()
        self._server = websocket_server.serve(
            self._converse,
            sock=_listening_socket(access.address, port),
            ssl=access.tls,
            process_request=partial(answer_http, access, self._sockets),
            compression=None,
            max_size=_LARGEST_ORDER_BYTES,
            ping_interval=_PING_S,
            ping_timeout=_SILENT_TAB_S,
            close_timeout=_IDLE_S,
            logger=_library_log,
        )
        self.address = access.link(self._server.socket.getsockname()[1])
        self._fingerprint = access.fingerprint
        self._threads: list[threading.Thread] = []
        self._start_thread(self._server.serve_forever)

    def announce(self) -> None:
        """Print the page's address."""
        print(f"Watch and command it at {self.address}", flush=True)
        if self._fingerprint:
            print(f"Its certificate's SHA-256 fingerprint is {self._fingerprint}", flush=True)

    def drive_simulation(self, robot: Robot) -> None:
        """Run a robot of `mpact.simulate` in this thread until `close`.

        Its time passes while a tab is open, and no faster than the wall clock.
        """
        if robot.abilities().platform != "in_process":
            raise InputError("a stack on ROS serves its own page; this is for mpact.simulate()")
        station, teleop = self._station, self._teleop
        self._begin_watching(robot)
        if teleop:
            teleop.disconnect()
        if episodes := teleop and teleop.episodes:
            episodes.connect(robot)
        while self._await_need():
            due_s = time.monotonic() + WATCH_PERIOD_S
            station.stop.deliver(robot)
            station.watch(robot)
            station.stop.deliver(robot)
            station.do_slow_work(robot)
            if teleop:
                teleop.step(robot, station.obstacle)
            if episodes:
                episodes.step()
            station.stop.await_press(due_s - time.monotonic())

    def drive_stack(self, connect: Connect) -> None:
        """Start the threads for a running stack. Each connects only while a tab is open."""
        station = self._station

        def deliver_stops(robot: Robot) -> None:
            station.stop.await_press(_IDLE_S)
            station.stop.deliver(robot)

        def do_slow_work(robot: Robot) -> None:
            station.do_slow_work(robot)
            time.sleep(WATCH_PERIOD_S)

        self._start_repeating(deliver_stops, connect)
        self._start_repeating(station.watch, connect, self._begin_watching)
        self._start_repeating(do_slow_work, connect)
        if self._teleop:
            self._drive_teleoperation(self._teleop, connect)

    def close(self) -> None:
        """Stop serving, and tell the tabs."""
        self._closed.set()
        self._server.shutdown()
        for connection in list(self._connections):
            connection.close()
        for thread in self._threads:
            thread.join()

    def _start_thread(self, work: Callable[[], None]) -> None:
        self._threads.append(threading.Thread(target=work, daemon=True))
        self._threads[-1].start()

    def _begin_watching(self, robot: Robot) -> None:
        self._station.begin_watching(robot)
        if self._teleop:
            robot.listen(Listener(on_image=self._teleop.camera.add))

    def _drive_teleoperation(self, teleop: Teleoperation, connect: Connect) -> None:
        """Episodes have a thread of their own, so that writing one delays no target."""

        def stream(robot: Robot) -> None:
            teleop.has_news.wait(_STREAM_PERIOD_S)
            teleop.step(robot, self._station.obstacle)

        self._start_repeating(stream, connect, lambda _: teleop.disconnect())
        if episodes := teleop.episodes:

            def record(robot: Robot) -> None:
                robot.wait_until(lambda: False, WATCH_PERIOD_S)
                episodes.step()

            self._start_repeating(record, connect, episodes.connect)

    @property
    def _is_needed(self) -> bool:
        """An episode waits for its operator to come back, and keep or discard it."""
        episodes = self._teleop and self._teleop.episodes
        return self._station.is_needed or bool(episodes and episodes.is_recording)

    def _await_need(self) -> bool:
        """False once the server is closed."""
        while not (self._is_needed or self._closed.is_set()):
            self._station.stop.await_press(_IDLE_S)
        return not self._closed.is_set()

    def _start_repeating(self, work: Work, connect: Connect, begin: Work = lambda _: None) -> None:
        """In a thread with a robot of its own. `begin` is called for each new connection."""

        def repeat() -> None:
            while self._await_need():
                # A stack that does not answer is tried again, and the tabs say that it is not live.
                with suppress(SetupError), connect() as robot:
                    begin(robot)
                    needed_s = time.monotonic()
                    while time.monotonic() - needed_s < _LINGER_S and not self._closed.is_set():
                        work(robot)
                        if self._is_needed:
                            needed_s = time.monotonic()

        self._start_thread(repeat)

    def _converse(self, connection: ServerConnection) -> None:
        assert connection.request
        self._connections.add(connection)
        try:
            with suppress(ConnectionClosed):
                self._sockets[connection.request.path.partition("?")[0]](connection)
        finally:
            self._connections.remove(connection)

    def _take_stops(self, connection: ServerConnection) -> None:
        """Any message is a Stop, and is sent back once the supervisor has confirmed that."""
        stop = self._station.stop
        for message in connection:
            stop.press()
            while not stop.await_confirmation(_IDLE_S):
                if connection.state is not State.OPEN:
                    return
            connection.send(message)

    def _take_orders(self, connection: ServerConnection) -> None:
        """News goes out only when asked for, so a slow browser never falls behind."""
        station, tab = self._station, Tab()
        station.tabs.append(tab)
        try:
            for message in connection:
                try:
                    order = _ORDER_READER.decode(message)
                except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
                    tab.replies.append({"refusal": f"That is not an order: {error}"})
                    continue
                if isinstance(order, orders.Poll):
                    connection.send(station.news_for(tab), text=True)
                else:
                    station.take(order, tab)
        finally:
            tab.is_open = False


def serve(robot: Robot, port: int = PageSettings.port, teleop: Teleoperation | None = None) -> None:
    """Serve the page for a robot of `mpact.simulate`, until Ctrl-C."""
    with closing(PageServer(port, teleop)) as server, suppress(KeyboardInterrupt):
        server.announce()
        server.drive_simulation(robot)


def _take_wishes(teleop: Teleoperation, connection: ServerConnection) -> None:
    operator = Operator()
    try:
        for message in connection:
            connection.send(teleop.answer(message, operator), text=True)
    finally:
        teleop.clutch.drop(operator, "")


def _send_pictures(teleop: Teleoperation, connection: ServerConnection) -> None:
    """Any message asks for the next picture."""
    shown = None
    for _ in connection:
        while (image := teleop.camera.after(shown, _IDLE_S)) is None:
            if connection.state is not State.OPEN:
                return
        shown = image
        connection.send(msgspec.json.encode(as_jpeg(image, _OPERATORS_PICTURE_PX)), text=True)


def _listening_socket(address: str, first_port: int) -> socket.socket:
    for port in range(first_port, first_port + _PORTS_TRIED):
        try:
            return socket.create_server((address, port))
        except OSError as error:
            if error.errno != errno.EADDRINUSE:
                raise SetupError(
                    f"the page cannot use {address}:{port}: {error.strerror}"
                ) from error
    raise SetupError(f"the ports from {first_port} to {port} are all in use; name another")
