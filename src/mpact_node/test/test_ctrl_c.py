"""Ctrl-C never breaks into a client's ROS executor, which must still cancel goals afterwards."""

import signal
import threading

import pytest

from mpact_core.processes import interrupt_held_back
from mpact_node import network
from mpact_node.client import StackClient, connected


@pytest.fixture(autouse=True)
def ctrl_c_interrupts():
    """A shell starts its background jobs with SIGINT ignored."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


def test_a_callback_is_finished_first_and_the_client_works_on():
    finished = []

    def callback():
        if not finished:
            signal.raise_signal(signal.SIGINT)
        finished.append(True)

    domain, lock = network.claim_domain(network.SIMULATION_DOMAINS)
    with lock, connected(domain, StackClient) as client:
        client.every(0.01, callback)
        with pytest.raises(KeyboardInterrupt):
            client.wait(lambda: False, "Ctrl-C")
        assert len(finished) == 1
        client.wait(lambda: len(finished) == 2, "the next callback")
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler


def test_a_second_one_breaks_into_a_block_that_hangs():
    survived = 0
    with pytest.raises(KeyboardInterrupt), interrupt_held_back():
        for _ in range(3):
            signal.raise_signal(signal.SIGINT)
            survived += 1
    assert survived == 1


def test_a_handler_of_the_users_is_left_alone():
    heard = []
    signal.signal(signal.SIGINT, lambda *_: heard.append(True))
    with interrupt_held_back():
        signal.raise_signal(signal.SIGINT)
        assert heard


def test_other_threads_may_use_a_client_too():
    ran = []

    def work():
        with interrupt_held_back():
            ran.append(True)

    (thread := threading.Thread(target=work)).start()
    thread.join()
    assert ran
