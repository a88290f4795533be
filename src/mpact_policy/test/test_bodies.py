from dataclasses import replace

import pytest

from mpact_core.bundle import Bundle
from mpact_core.errors import BundleError
from mpact_policy.model import TrackerModel


def test_the_shipped_tracker_accepts_the_four_bodies_with_29_joints(tracker_model):
    for mode_machine in (5, 11, 13, 15):
        tracker_model.require_mode_machine(mode_machine)
    with pytest.raises(BundleError, match="this body is 6; use arms mode"):
        tracker_model.require_body("29dof_locked_waist")


def test_a_bundle_without_a_list_has_passed_on_the_stock_body_alone(tracker_model, monkeypatch):
    properties = dict(tracker_model.bundle.properties)
    del properties["mode_machines"]
    older = replace(tracker_model.bundle, properties=properties)
    monkeypatch.setattr(Bundle, "load", lambda *_: older)
    model = TrackerModel()
    model.require_body("29dof")
    with pytest.raises(BundleError, match="only on mode_machine 5, and this body is 11"):
        model.require_body("29dof_strong_hip")
