"""A folder of the driver imports only those below it, and no modules form a circle."""

import ast
import graphlib
from pathlib import Path

DRIVER = Path(__file__).resolve().parents[2] / "docker" / "driver"
LEVELS = [
    ["__main__", "installing"],
    ["stages"],
    ["projects"],
    ["compile"],
    ["keys"],
    ["compilers"],
    ["environment"],
    ["cache", "resources"],
    ["protocol"],
    ["system"],
]
LEVEL = {folder: number for number, folders in enumerate(LEVELS) for folder in folders}
# A module is the parts of its name, without "driver".
FILES = {
    tuple(p for p in path.relative_to(DRIVER).with_suffix("").parts if p != "__init__"): path
    for path in DRIVER.rglob("*.py")
}


def imports_of(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.ImportFrom) and node.level:
            package = path.relative_to(DRIVER).parts[: -node.level]
            base = (*package, *filter(None, (node.module or "").split(".")))
            yield from ((*base, a.name) if (*base, a.name) in FILES else base for a in node.names)
        elif isinstance(node, (ast.Import, ast.ImportFrom)):
            names = [node.module] if hasattr(node, "module") else [a.name for a in node.names]
            assert "driver" not in {name.split(".")[0] for name in names}, f"{path}: not relative"


IMPORTS = {module: set(imports_of(path)) for module, path in FILES.items() if module}


def test_every_folder_has_a_level():
    assert {module[0] for module in IMPORTS} == set(LEVEL)


def test_a_folder_imports_only_those_below_it():
    assert [
        (module, used)
        for module, imported in IMPORTS.items()
        for used in imported
        if used[0] != module[0] and LEVEL[used[0]] <= LEVEL[module[0]]
    ] == []


def test_no_modules_form_a_circle():
    order = list(graphlib.TopologicalSorter(IMPORTS).static_order())  # Raises with the circle.
    assert order.index(("stages", "context")) < order.index(("stages", "pipeline"))
    assert set(order) == set(IMPORTS)
