import re
from pathlib import Path

REFERENCE = Path(__file__).resolve().parents[2] / "docs" / "settings.md"


def test_the_reference_has_every_setting_and_no_other(db):
    first_cells = re.findall(r"^\| (`.*?) \|", REFERENCE.read_text(), re.MULTILINE)
    documented = re.findall(r"\w+", " ".join(first_cells))
    assert sorted(documented) == sorted(row[0] for row in db.execute("SHOW ALL").fetchall())
