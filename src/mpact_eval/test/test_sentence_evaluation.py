"""`mpact eval sentences` and `mpact plan`."""

import json

from mpact_bringup.cli import main


def report_of(capsys, *arguments):
    main([*arguments, "--json"])
    return json.loads(capsys.readouterr().out)


def test_each_verdict_is_counted(tmp_path, capsys):
    labels = [
        {"text": "back up a foot", "steps": [{"do": "move", "forward_m": -0.3}]},
        {"text": "stack the cups", "steps": [{"do": "task", "name": "stack the cups"}]},
        {"text": "walk 1 m", "steps": [{"do": "move", "forward_m": 1.1}]},
        {"text": "bow and wave", "steps": [{"do": "skill", "name": "bow"}]},
        {"text": "yonder", "steps": [{"do": "stop"}]},
        {"text": "bow", "steps": None},
        {"text": "what is this?", "steps": None},
    ]
    file = tmp_path / "sentences.jsonl"
    file.write_text("\r\n\r\n".join(map(json.dumps, labels)), encoding="utf-8-sig")
    report = report_of(capsys, "eval", "sentences", str(file), "--list", "misread")
    assert [row["text"] for row in report.pop("sentences")] == ["walk 1 m", "bow and wave", "bow"]
    assert report == {
        "orders": 5,
        "understood": 2,
        "understood_rate": 0.4,
        "orders_declined": 1,
        "others": 2,
        "others_declined": 1,
        "misread": 3,
    }


def test_a_bad_line_is_named(tmp_path, capsys):
    file = tmp_path / "sentences.jsonl"
    file.write_text('{"text": "bow", "steps": null}\n{"text": "bow"}\n')
    assert main(["eval", "sentences", str(file)]) != 0
    assert "line 2" in capsys.readouterr().err


def test_plan_gives_the_steps_or_the_reason(capsys):
    assert report_of(capsys, "plan", "put the apple in the bowl") == {
        "understood": True,
        "reason": "",
        "steps": [
            {"do": "pick", "object": "apple"},
            {"do": "place", "relation": "in", "target": "bowl"},
        ],
    }
    declined = report_of(capsys, "plan", "walk forward 3")
    assert (declined["understood"], declined["steps"]) == (False, [])
    assert "no unit" in declined["reason"]
