"""Whose wishes count, and who may connect. No robot is needed."""

import json
import socket
import ssl
import subprocess
from contextlib import closing, suppress
from types import SimpleNamespace
from urllib.error import HTTPError
from urllib.parse import urlsplit
from urllib.request import HTTPSHandler, ProxyHandler, Request, build_opener

import pytest
from hypothesis import given
from hypothesis import strategies as st
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from mpact import MpactError
from mpact_tools.page.access import Access
from mpact_tools.page.server import PageServer
from mpact_tools.teleop.clutch import LET_GO, Clutch, Operator
from mpact_tools.teleop.session import Teleoperation
from mpact_tools.teleop.wishes import BaseWish, Wish

WALK = Wish(base=BaseWish(walk=(1, 0, 0)))


@pytest.fixture
def held():
    """A clutch that an operator holds, on a clock of the test's own."""
    clock, operator = SimpleNamespace(now_s=0), Operator()
    clutch = Clutch(clock_s=lambda: clock.now_s)
    clutch.block("")
    for wish in (Wish(), Wish(), WALK):
        clutch.offer(wish, operator)
    assert clutch.take() == [WALK]
    return SimpleNamespace(clutch=clutch, operator=operator, clock=clock)


BREAKS = {
    "silence": lambda held: setattr(held.clock, "now_s", 1.01),
    "a hidden tab": lambda held: held.clutch.offer(Wish(is_attended=False), held.operator),
    "a stop": lambda held: (held.clutch.block("Stop was pressed"), held.clutch.block("")),
    "another command": lambda held: held.clutch.interrupt("A dance took over"),
}


@pytest.mark.parametrize("cause", BREAKS)
def test_after_a_break_nothing_moves_until_the_clutch_is_held_anew(held, cause):
    BREAKS[cause](held)
    assert held.clutch.take() == [LET_GO]
    for _ in range(3):
        held.clutch.offer(WALK, held.operator)
    assert held.clutch.take() == [] and held.operator.note
    for wish in (Wish(), WALK):
        held.clutch.offer(wish, held.operator)
    assert held.clutch.take() == [WALK] and not held.operator.note


def test_a_hiccup_holds_the_robot_and_all_motion_during_it_is_dropped(held):
    """The browser puts that motion into the wish after the one that was held up."""
    held.clock.now_s = 0.26
    assert held.clutch.take() == [LET_GO]
    for _ in range(3):
        held.clutch.offer(WALK, held.operator)
    assert held.clutch.take() == [LET_GO, LET_GO, WALK]


def test_a_second_tab_neither_disturbs_the_first_nor_inherits_from_it(held):
    second = Operator()
    for wish in (Wish(), Wish(is_attended=False), Wish(), WALK):
        held.clutch.offer(wish, second)
    assert held.clutch.take() == [] and "Another tab" in second.note
    held.clutch.offer(Wish(), held.operator)
    held.clutch.offer(WALK, second)
    assert held.clutch.take() == [LET_GO]


@given(
    st.binary()
    | st.sampled_from(["NaN", "1e999", "11", '"1"', "null", "[" * 5000]).map(
        lambda number: f'{{"hands": {{"left": {{"move_m": [0, 0, {number}]}}}}}}'
    )
)
def test_rubbish_ends_a_hold(rubbish):
    teleop, operator = Teleoperation(silence_s=600), Operator()
    teleop.clutch.block("")
    for message in ("{}", "{}", '{"base": {"rise": 1}}', rubbish):
        answer = json.loads(teleop.answer(message, operator))
    assert teleop.clutch.take()[-1] == LET_GO
    assert "not a wish" in answer["note"] or rubbish.strip() == b"{}"


def test_a_shared_page_needs_tls_its_token_and_its_own_origin(tmp_path):
    pem = tmp_path / "own.pem"
    request = (
        "openssl req -x509 -newkey ed25519 -nodes -subj /CN=a -addext subjectAltName=IP:127.0.0.1"
    )
    subprocess.run([*request.split(), "-keyout", pem, "-out", pem], check=True, capture_output=True)
    tls = ssl.create_default_context(cafile=pem)
    opener = build_opener(ProxyHandler({}), HTTPSHandler(context=tls))
    with closing(PageServer(0, Teleoperation(), Access.shared("127.0.0.1", pem))) as server:
        link = urlsplit(server.address)
        origin = f"https://{link.netloc}"
        assert opener.open(server.address).status == 200
        wrong_queries = ["", "token=", "token=%ff", link.query[:-1], f"{link.query}a"]
        elsewhere = Request(server.address, headers={"Host": "example.com"})
        for refused in [elsewhere, *(f"{origin}/?{query}" for query in wrong_queries)]:
            with pytest.raises(HTTPError, match="403"):
                opener.open(refused)

        for path in ("orders", "stop", "teleop", "camera"):
            url = f"wss://{link.netloc}/{path}?"
            with connect(url + link.query, ssl=tls, origin=origin, proxy=None) as admitted:
                assert admitted.response.status_code == 101
            for query, site in (("", origin), (link.query, "https://example.com")):
                with pytest.raises(InvalidStatus, match="403"):
                    connect(url + query, ssl=tls, origin=site, proxy=None)

        with socket.create_connection((link.hostname, link.port)) as plain:
            plain.sendall(f"GET /?{link.query} HTTP/1.1\r\nHost: {link.netloc}\r\n\r\n".encode())
            with suppress(ConnectionResetError):
                assert b"HTTP" not in plain.recv(100)


def test_sharing_takes_one_address_and_a_sound_certificate(tmp_path):
    for address in ("0.0.0.0", "eth0", ""):
        with pytest.raises(MpactError, match="IPv4 address"):
            Access.shared(address)
    with pytest.raises(MpactError, match="not a PEM file"):
        Access.shared("127.0.0.1", tmp_path / "none.pem")
    assert Access.shared("127.0.0.1").token != Access.shared("127.0.0.1").token
