"""Print pyproject.toml's requirements, and those of the named extras, without ROS's wheels."""

import sys
import tomllib
from pathlib import Path

project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text())["project"]
extras = (line for name in sys.argv[1:] for line in project["optional-dependencies"][name])
for requirement in (*project["dependencies"], *extras):
    if not requirement.startswith("ros-"):
        print(requirement)
