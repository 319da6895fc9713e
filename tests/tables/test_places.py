import pytest

from pavekit import read_table


@pytest.mark.parametrize("heading", ["Lot", "Sub-lane", "sublot_no"])
def test_place_1_10_is_not_place_1_1(tmp_path, heading):
    names = [f"1.{k}" for k in range(1, 12)]
    lines = [f"{heading},Binder", *(f"{name},{name}" for name in names)]
    (tmp_path / "t.csv").write_text("\n".join(lines), encoding="utf-8")
    table = read_table(tmp_path / "t.csv")
    assert table.texts(heading) == names
    assert table.numbers("Binder")[[0, 9]].tolist() == [1.1, 1.1]
