"""What the import contract cannot see."""

import re
from pathlib import Path

import tagwright


def test_only_the_store_holds_sql():
    root = Path(tagwright.__file__).parent
    outside = [path for path in root.rglob("*.py") if path.parent != root / "store"]
    sql = re.compile(r"db\.(execute|insert|update)\(|\bSELECT\b")
    assert outside and [path.name for path in outside if sql.search(path.read_text(encoding="utf-8"))] == []
