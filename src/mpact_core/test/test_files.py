from pathlib import Path

import pytest

from mpact_core.files import atomic_path


@pytest.mark.parametrize("step", ["rename", "replace"])
@pytest.mark.parametrize("has_happened", [False, True])
def test_ctrl_c_at_any_rename_leaves_the_old_folder_or_the_new(
    tmp_path, monkeypatch, step, has_happened
):
    (target := tmp_path / "bundle").mkdir()
    (target / "weights").write_text("old")
    real = getattr(Path, step)

    def interrupted(source, destination):
        monkeypatch.undo()
        if has_happened:
            real(source, destination)
        raise KeyboardInterrupt

    monkeypatch.setattr(Path, step, interrupted)
    with pytest.raises(KeyboardInterrupt), atomic_path(target) as draft:
        draft.mkdir()
        (draft / "weights").write_text("new")
    expected = "new" if (step, has_happened) == ("replace", True) else "old"
    assert (target / "weights").read_text() == expected and list(tmp_path.iterdir()) == [target]
