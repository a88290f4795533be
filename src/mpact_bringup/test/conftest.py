import os

import pytest


@pytest.fixture(autouse=True)
def own_ros_domain():
    """A stack started in this process sets a ROS domain, which the next test must not inherit."""
    before = os.environ.get("ROS_DOMAIN_ID", "")
    yield
    os.environ["ROS_DOMAIN_ID"] = before
