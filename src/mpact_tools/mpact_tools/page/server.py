"""The page's files and sockets, on loopback. No other site may use them."""

import errno
import logging
import re
import socket
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from http import HTTPStatus
from pathlib import Path

import msgspec
from websockets.datastructures import Headers
from websockets.exceptions import ConnectionClosed
from websockets.http11 import Request, Response
from websockets.protocol import State
from websockets.sync import server as websocket_server
from websockets.sync.server import ServerConnection

from mpact import Robot
from mpact_core.errors import InputError, SetupError
from mpact_tools.page import orders
from mpact_tools.page.station import WATCH_PERIOD_S, Station, Tab
from mpact_tools.settings import PageSettings

_HOST = "127.0.0.1"
# Any port, since a tunnel may change it. Another name would be some site's, pointed at loopback.
_OWN_HOST = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:\d+)?")
_PORTS_TRIED = 100
_FILES = {f"/{path.name}": path for path in (Path(__file__).parent / "static").iterdir()}
_FILES["/"] = _FILES["/index.html"]
_TYPES = {
    ".html": "text/html",
    ".css": "text/css",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
}
_CONTENT_POLICY = "default-src 'self'; img-src 'self' data:; frame-ancestors 'none'"
_LARGEST_ORDER_BYTES = 8192
_PING_S, _SILENT_TAB_S = 1.0, 5.0
_IDLE_S = 0.2
_LINGER_S = 5.0  # the robot stays connected through a reload

_ORDER_READER = msgspec.json.Decoder(orders.Order | orders.Poll)
_library_log = logging.getLogger("mpact.page.websockets")
_library_log.setLevel(logging.CRITICAL)  # it reports each idle connection that a browser drops


class PageServer:
    """Listens from the start, and until `close`. A `drive_` method must join it to a robot."""

    def __init__(self, port: int = PageSettings.port) -> None:
        """It takes the first free port from `port` on, or any if that is zero."""
        self._station = Station()
        self._closed = threading.Event()
        self._connections: set[ServerConnection] = set()
        self._server = websocket_server.serve(
            self._converse,
            sock=_listening_socket(port),
            process_request=_answer_http,
            compression=None,
            max_size=_LARGEST_ORDER_BYTES,
            ping_interval=_PING_S,
            ping_timeout=_SILENT_TAB_S,
            close_timeout=_IDLE_S,
            logger=_library_log,
        )
        self.address = f"http://{_HOST}:{self._server.socket.getsockname()[1]}"
        self._threads: list[threading.Thread] = []
        self._start_thread(self._server.serve_forever)

    def announce(self) -> None:
        """Print the page's address."""
        print(f"Watch and command it at {self.address}", flush=True)

    def drive_simulation(self, robot: Robot) -> None:
        """Run a robot of `mpact.simulate` in this thread until `close`.

        Its time passes while a tab is open, and no faster than the wall clock.
        """
        if robot.abilities().platform != "in_process":
            raise InputError("a stack on ROS serves its own page; this is for mpact.simulate()")
        station = self._station
        station.begin_watching(robot)
        while self._await_need():
            due_s = time.monotonic() + WATCH_PERIOD_S
            station.stop.deliver(robot)
            station.watch(robot)
            station.stop.deliver(robot)
            station.do_slow_work(robot)
            station.stop.await_press(due_s - time.monotonic())

    def drive_stack(self, connect: Callable[[], AbstractContextManager[Robot]]) -> None:
        """Start the threads for a running stack. Each connects only while a tab is open."""
        station = self._station

        def deliver_stops(robot: Robot) -> None:
            station.stop.await_press(_IDLE_S)
            station.stop.deliver(robot)

        def do_slow_work(robot: Robot) -> None:
            station.do_slow_work(robot)
            time.sleep(WATCH_PERIOD_S)

        @contextmanager
        def connect_watcher() -> Iterator[Robot]:
            with connect() as robot:
                station.begin_watching(robot)
                yield robot

        self._start_thread(lambda: self._repeat(deliver_stops, connect))
        self._start_thread(lambda: self._repeat(station.watch, connect_watcher))
        self._start_thread(lambda: self._repeat(do_slow_work, connect))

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

    def _await_need(self) -> bool:
        """False once the server is closed."""
        while not (self._station.is_needed or self._closed.is_set()):
            self._station.stop.await_press(_IDLE_S)
        return not self._closed.is_set()

    def _repeat(
        self, work: Callable[[Robot], None], connect: Callable[[], AbstractContextManager[Robot]]
    ) -> None:
        while self._await_need():
            with connect() as robot:
                needed_s = time.monotonic()
                while time.monotonic() - needed_s < _LINGER_S and not self._closed.is_set():
                    work(robot)
                    if self._station.is_needed:
                        needed_s = time.monotonic()

    def _converse(self, connection: ServerConnection) -> None:
        assert connection.request
        self._connections.add(connection)
        try:
            with suppress(ConnectionClosed):
                if connection.request.path == "/stop":
                    self._take_stops(connection)
                else:
                    self._take_orders(connection)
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


def serve(robot: Robot, port: int = PageSettings.port) -> None:
    """Serve the page for a robot of `mpact.simulate`, until Ctrl-C."""
    server = PageServer(port)
    try:
        server.announce()
        with suppress(KeyboardInterrupt):
            server.drive_simulation(robot)
    finally:
        server.close()


def _listening_socket(first_port: int) -> socket.socket:
    for port in range(first_port, first_port + _PORTS_TRIED):
        try:
            return socket.create_server((_HOST, port))
        except OSError as error:
            if error.errno != errno.EADDRINUSE:
                raise SetupError(f"the page cannot use port {port}: {error.strerror}") from error
    raise SetupError(f"the ports from {first_port} to {port} are all in use; name another")


def _answer_http(connection: ServerConnection, request: Request) -> Response | None:
    """A file or a refusal; or None, to go on and open a socket."""
    host = " ".join(request.headers.get_all("Host"))
    if not _OWN_HOST.fullmatch(host):
        return connection.respond(HTTPStatus.FORBIDDEN, f"Open this page at {_HOST}.\n")
    if request.path in ("/orders", "/stop"):
        if request.headers.get_all("Origin") == [f"http://{host}"]:
            return None
        return connection.respond(HTTPStatus.FORBIDDEN, "Only mpact's own page may connect.\n")
    if not (path := _FILES.get(request.path.partition("?")[0])):
        return connection.respond(HTTPStatus.NOT_FOUND, "There is no such file.\n")
    body = path.read_bytes()
    headers = {
        "Content-Type": f"{_TYPES[path.suffix]}; charset=utf-8",
        "Content-Length": str(len(body)),
        "Content-Security-Policy": _CONTENT_POLICY,
        "X-Content-Type-Options": "nosniff",
        "Cache-Control": "no-store",
        "Connection": "close",
    }
    return Response(HTTPStatus.OK, HTTPStatus.OK.phrase, Headers(headers), body)
