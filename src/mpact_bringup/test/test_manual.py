"""The manual's commands run, page by page and in their order, and its links lead somewhere.

The quick ones run with every test. `make test-manual` adds those that train, evaluate or start a
stack, which take minutes even when shrunk.
"""

import json
import os
import re
import shlex
import shutil
import signal
import subprocess
import time
from contextlib import ExitStack, contextmanager, nullcontext
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path

import hand_samples
import numpy as np
import pytest
import robot_samples
from test_motion_retargeting import performer

import mpact
from mpact_bringup.cli import command_parser, main
from mpact_data.motions import write_corpus
from mpact_policy.settings import SHIPPED_TRACKER
from mpact_training.generated_motion import generate_clips

ROOT = Path(__file__).parents[3]
PAGES = [*ROOT.glob("*.md"), *sorted(ROOT.glob("docs/*.md"))]
STORED = ROOT / "src/mpact/test/released_0_1_0"
RUNS_ALL = bool(os.environ.get("MPACT_TEST_MANUAL"))
# Of the robot that a page's commands find running; elsewhere the floor is bare.
SCENES = {
    "README.md": "errand",
    "hand-data.md": "tabletop",
    "perception.md": "everyday",
    "primitives.md": "everyday",
}
UNDOING = re.compile(r"# until: ")  # a command in such a comment is run next
SMALL_TRACKER_RUN = (
    "--steps 1 --generate 0 --robots 4 --rollouts 2 --horizon 4 --fit-windows 4 --fits 1 "
    "--model-width 32 --dodge-steps 0 --no-compile --threads 1"
)


@dataclass(frozen=True)
class Rule:
    """How the commands that match a pattern are run. The first rule that matches counts."""

    pattern: str
    shrinking: str = ""  # flags that are added; a later flag overrides an earlier one
    is_quick: bool = False
    may_report_failure: bool = False  # how well it does is for other tests; here it must run
    is_server: bool = False  # it runs until Ctrl-C
    only_parsed: str = ""  # why it cannot be run here


RULES = (
    Rule(r"--interface eth0", only_parsed="it needs a real robot"),
    Rule(r"Waltz.onnx|unitree_mujoco/", only_parsed="it needs another project's file"),
    Rule(r"^(emulate|robot|gesture|calibrate)", only_parsed="the emulator's test below runs it"),
    Rule(r"my_episodes|my_predictor", only_parsed="test_predictor_page.py runs it"),
    Rule(r"stack the blocks|examples/stack.yaml", only_parsed="test_teaching.py runs it"),
    Rule(r"^teach$", is_quick=True),
    Rule(r"^teleop.* --share", "--share 127.0.0.1 --scene flat", is_server=True),
    Rule(r"^teleop", "--scene flat", is_server=True),
    Rule(r"^sim.* --(task|skill)", "--headless --lock-step", may_report_failure=True),
    Rule(r"^sim", "--headless --lock-step --seconds 0.2"),
    Rule(r"^do .*(pick|take the|touch)", may_report_failure=True),
    Rule(r"^skill (config|\w+\.|\w+ --add)"),  # each is rehearsed first
    Rule(r"^skill \w", "--seconds 1", is_quick=True),
    Rule(r"^do .*(sneak|bow|wave)"),  # each loads the language planner
    Rule(r"^(do|skill|steer|stop|clear|status|places|reset|plan)\b", is_quick=True),
    Rule(r"^(look|report|replay)"),
    Rule(r"^eval sentences", is_quick=True),
    Rule(r"^eval tracking.* --(video|delay-margin)", "--seconds 1", may_report_failure=True),
    Rule(r"^eval tracking.* --tracker", "--seconds 1", may_report_failure=True),
    Rule(r"^eval tracking", "--seconds 1", is_quick=True),
    Rule(r"^eval fuzz", "--minutes 0.05", is_quick=True),
    Rule(r"^eval stream", "--minutes 0.02"),
    Rule(r"^bench stream", "--seconds 2"),
    Rule(r"^vla", only_parsed="it needs a policy's server; test_vla.py has some"),
    Rule(r"^eval tasks", "--episodes 1"),
    Rule(r"^eval language", "--runs 1"),
    Rule(r"^eval primitives"),
    Rule(r"^data (inspect|convert|retarget)", is_quick=True),
    Rule(r"^data generate", "--minutes 0.05", is_quick=True),
    Rule(r"^data record.* --instruction", "--episodes 1 --seconds 0.5", is_quick=True),
    Rule(r"^data record", "--episodes 1"),
    Rule(r"^data export", is_quick=True),
    Rule(r"^train tracker", SMALL_TRACKER_RUN),
    Rule(r"^train skills", "--steps 2 --generate 0 --batch 8"),
    Rule(r"^train primitives", "--steps 2 --generate 1"),
    Rule(r"^train language", "--steps 2 --sentences 1 --runs 1"),
    Rule(r"^train", "--steps 2"),
)


def blocks_of(page):
    """Each bash block's lines that call mpact, without that word."""
    for block in re.findall(r"```bash\n(.*?)```", page.read_text(), re.DOTALL):
        for name, value in re.findall(r'^(\w+)="(.*)"$', block, re.MULTILINE):
            block = block.replace(f"${name}", value)
        yield re.findall(
            r"^mpact (.*)", UNDOING.sub("\n", block.replace("\\\n", " ")), re.MULTILINE
        )


def words_of(line):
    """What is optional, in brackets, is left out."""
    return shlex.split(re.sub(r" \[[^]]*\]", "", line), comments=True)


def rule_for(line):
    rule = next(
        (rule for rule in RULES if re.search(rule.pattern, shlex.join(words_of(line)))), None
    )
    assert rule, f"say in RULES how to run: mpact {line}"
    return rule


def lines_to_run(page):
    if page.name == "tutorial.md":  # test_teaching.py runs it, and checks what it teaches
        return []
    blocks = [block for block in blocks_of(page) if not uses_emulator(block)]
    lines = [line for block in blocks for line in block if not rule_for(line).only_parsed]
    return [line for line in lines if RUNS_ALL or rule_for(line).is_quick]


def uses_emulator(block):
    return any(line.startswith("emulate") for line in block)


@pytest.fixture(scope="module")
def users_files(tmp_path_factory):
    """Small stand-ins for the files that the manual's reader is taken to have."""
    folder = tmp_path_factory.mktemp("manual")
    write = hand_samples.write
    clips = [replace(clip, qpos=clip.qpos[:200]) for clip in generate_clips(1, kinds=["walk"])]
    for name in ("train", "test", "cmu", "all", "motions/a"):
        write_corpus(folder / f"{name}.npz", [replace(clips[0], name="kick"), *clips[1:]])
    steps_xyzw = clips[0].qpos[:, [0, 1, 2, 4, 5, 6, 3, *range(7, 36)]]
    rows = np.concatenate([steps_xyzw, steps_xyzw[::-1]] * 2)  # to and fro, for 26 s
    for name in ("kick", "kata", "my_clips/a", "lafan1/walk1_subject1"):
        frames = rows if "lafan" in name else rows[:120]
        write(folder / f"{name}.csv", "\n".join(",".join(map(str, row)) for row in frames))
    for name in ("captures", "cmu"):
        write(folder / name / "squat.bvh", performer())
    robot_samples.xr_teleoperate(folder / "my_teleop")
    for name, number in product(("my_robot", "g1_bottle", "demos", "place_demos"), range(4)):
        write(folder / name / f"{number}.npz", (STORED / "episodes/touch_000000.npz").read_bytes())
    for name in ("egodex/test", "people"):
        hand_samples.egodex(folder / name)
    shutil.copy(folder / "people/task/0.hdf5", folder / "people/task/1.hdf5")  # to be held out
    write(folder / "arm.csv", hand_samples.table_text(fingers=(0, 0, 1), thumb=(0, -1, 0)))
    write(folder / "mine.jsonl", json.dumps({"text": "halt", "steps": [{"do": "stop"}]}))
    write(folder / "prompts.csv", "instruction,skill\ntake a bow,bow\nsing,none\n")
    write(
        folder / "kitchen.yaml", "tables: [{}]\nobjects: [{name: red mug, position_m: [0.35, 0]}]"
    )
    shutil.copytree(ROOT / "config", folder / "config")
    for name in ("my_bundle", "warm_start"):
        (folder / name).symlink_to(SHIPPED_TRACKER)
    return folder


@contextmanager
def running(command, log):
    """Ends with Ctrl-C, which must end it well."""
    with log.open("w") as file, subprocess.Popen(command, stdout=file, stderr=file) as process:
        try:
            yield process
        finally:
            process.send_signal(signal.SIGINT)
    assert process.returncode == 0 and "Traceback" not in log.read_text(), log.read_text()


def await_words(process, log, words):
    deadline = time.monotonic() + 120
    while words not in log.read_text():
        assert process.poll() is None and time.monotonic() < deadline, log.read_text()
        time.sleep(0.1)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_commands_run(page, users_files, tmp_path, monkeypatch, capsys, mpact_command):
    """Those for a running stack get one in this process, where time need not be real."""
    if lines := lines_to_run(page):
        shutil.copytree(users_files, tmp_path, symlinks=True, dirs_exist_ok=True)
    if any(line.startswith("data record demos") for line in lines):
        shutil.rmtree(tmp_path / "demos")  # the page makes its own
    if page.name == "vocabulary.md":  # there the name is of hands' motion, not the whole body's
        with np.load(hand_samples.clips(tmp_path)) as one:
            twice = {key: np.concatenate([one[key]] * 2) for key in one if key != "fps"}
            np.savez(tmp_path / "cmu.npz", fps=one["fps"], **twice)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("ROS_DOMAIN_ID", "94")
    robots = []

    def connect(*_, **__):
        if not robots:
            robots.append(mpact.simulate(scene=SCENES.get(page.name, "flat")))
        return nullcontext(robots[0])

    monkeypatch.setattr(mpact, "connect", connect)
    for line in lines:
        rule, words = rule_for(line), words_of(line)
        if inner := re.fullmatch(r"\$\(mpact (.*)\)", words[-1]):
            assert main(words_of(inner[1])) == 0
            words[-1] = capsys.readouterr().out
        if words[-1] == "--from-stack":  # it waits for a task from another terminal
            connect().enter_result.do("touch the red block", wait=False)
        if words[0] in ("report", "replay"):
            words[1:] = [str(STORED / "recording.mcap")]
        words += rule.shrinking.split()
        if rule.is_server:
            with running([*mpact_command, *words], log := tmp_path / "log") as server:
                await_words(server, log, "://127.0.0.1:")
        else:
            status, printed = main(words), "".join(capsys.readouterr())
            assert status == 0 or (status == 1 and rule.may_report_failure), f"{line}\n{printed}"
            assert "not understood" not in printed


@pytest.mark.skipif(not RUNS_ALL, reason="runs with: make test-manual")
@pytest.mark.parametrize(
    "block",
    [block for page in PAGES for block in blocks_of(page) if uses_emulator(block)],
    ids=lambda block: block[1],
)
def test_the_emulators_sequences_run(block, run_mpact, mpact_command, tmp_path):
    """As a reader would: with two more terminals, and minding the comments."""
    pytest.importorskip("unitree_sdk2py")
    with ExitStack() as terminals:

        def start(line, ready_words):
            log = tmp_path / f"{line.split()[0]}.log"
            process = terminals.enter_context(running([*mpact_command, *words_of(line)], log))
            await_words(process, log, ready_words)
            return process, log

        start(block[0], "Connect with")
        (few_frames := tmp_path / "few.yaml").write_text(
            "/**: {ros__parameters: {frame_rate_hz: 2.0}}"
        )
        stack, log = start(f"{block[1]} --params-file {few_frames}", "F1+")
        for line in block[2:]:
            if "after Ctrl-C" in line:
                stack.send_signal(signal.SIGINT)
                await_words(stack, log, "STILL ARMED")
            if not line.startswith("emulate"):
                await_words(stack, log, "Tracking")
            finished = run_mpact(*words_of(line))
            assert finished.returncode == 0, (line, finished.stdout, finished.stderr)
            for words in re.findall(r'wait for "(.*)"', line):
                await_words(stack, log, words)


def test_every_command_is_one_that_mpact_takes(capsys):
    """Also those in the running text that have flags, such as the command behind a figure."""
    parser = command_parser()
    for page in PAGES:
        in_text = re.findall(r"`mpact ([^`]* --[\w-]+ [^`]*)`", page.read_text())
        for line in [*in_text, *(line for block in blocks_of(page) for line in block)]:
            try:
                parser.parse_args(words_of(re.sub(r" N\b", " 1", line)))
            except SystemExit as ended:
                is_fragment = line in in_text and "are required" in capsys.readouterr().err
                assert is_fragment or not ended.code, f"{page.name}: {line}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_to_a_file_and_a_heading(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            anchors = [re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings]
            assert anchor in anchors, f"{path}#{anchor}"


def test_the_tables_of_fields_name_every_field():
    page = ROOT / "docs" / "ros-interface.md"
    rows = re.findall(r"^\| \[`\w+`\]\((\.\./src/mpact_msgs/.*?)\)(.*)", page.read_text(), re.M)
    assert rows
    for path, row in rows:
        without_feedback = "".join((page.parent / path).read_text().split("---")[:2])
        fields = set(re.findall(r"^\w\S* ([a-z]\w*)", without_feedback, re.M))
        assert fields - {"client", "not_before"} <= set(re.findall(r"`(\w+)`", row)), path
