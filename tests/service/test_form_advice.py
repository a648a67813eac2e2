"""Advice that is meant for a terminal, as a form gives it."""

import ast
import re
from pathlib import Path

import tagwright
import tagwright_core
from tagwright.web.api import advice


def test_each_rewording_still_fits_a_message():
    files = [path for package in (tagwright, tagwright_core) for path in Path(package.__file__).parent.rglob("*.py")]
    trees = (ast.parse(path.read_bytes()) for path in files if path != Path(advice.__file__))
    texts = "\n".join(str(node.value) for tree in trees for node in ast.walk(tree) if isinstance(node, ast.Constant))
    assert [pattern for pattern in advice._FOR_A_FORM if not re.search(pattern, texts)] == []
