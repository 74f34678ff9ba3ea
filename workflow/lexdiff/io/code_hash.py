"""Hashes of lexdiff's own syntax trees. Comments, docstrings, messages and layout do not count."""

import ast
import re
import sys
from collections.abc import Iterator
from functools import cache
from importlib.util import resolve_name
from pathlib import Path

from lexdiff.io.cache import get_or_create
from lexdiff.io.files import hash_file, hash_json, read_json, write_json
from lexdiff.paths import PACKAGE

# These decide no output: settings are hashed by value, and the others only report or refuse.
IGNORED_MODULES = ("lexdiff.config", "lexdiff.errors", "lexdiff.progress", "lexdiff.hardware")
STEP_PACKAGE = "lexdiff.pipeline.steps."
FUNCTION_REFERENCE = re.compile(r"lexdiff(\.\w+)+:\w+")  # as in a registry

type CodeIndex = dict[str, tuple[str, list[str]]]  # a unit's hash, and the modules that it imports


class _MessageRemover(ast.NodeTransformer):
    def visit_Expr(self, node: ast.Expr) -> ast.AST | None:
        match node.value:
            case ast.Constant() | ast.Call(ast.Attribute(ast.Name("logger"))):
                return None
        return node

    def visit_Raise(self, node: ast.Raise) -> ast.AST:
        return ast.Raise(node.exc.func) if isinstance(node.exc, ast.Call) else node

    def visit_If(self, node: ast.If) -> ast.AST | None:
        return None if ast.unparse(node.test) == "TYPE_CHECKING" else self.generic_visit(node)


def find_imports(tree: ast.AST, package: str) -> Iterator[str]:
    """Yield the dotted names that `tree` imports, with relative ones resolved against `package`."""
    for node in ast.walk(tree):
        match node:
            case ast.Import(aliases):
                yield from (alias.name for alias in aliases)
            case ast.ImportFrom(module, aliases, level):
                yield (parent := resolve_name("." * level + (module or ""), package))
                yield from (f"{parent}.{alias.name}" for alias in aliases)
            case ast.Call(
                ast.Name("import_module") | ast.Attribute(attr="import_module"),
                [ast.Constant(str(name)), *_],
            ):
                yield resolve_name(name, package)
            case ast.Constant(str(text)) if FUNCTION_REFERENCE.fullmatch(text):
                yield text.partition(":")[0]


def _index_module(path: Path) -> CodeIndex:
    """Index the module, and each step in it as the module without its other public functions."""
    parts = ("lexdiff", *path.relative_to(PACKAGE).with_suffix("").parts)
    module, package = ".".join(parts).removesuffix(".__init__"), ".".join(parts[:-1])
    body = _MessageRemover().visit(ast.parse(path.read_bytes())).body
    units = {module: body}
    if module.startswith(STEP_PACKAGE):
        steps = [n for n in body if isinstance(n, ast.FunctionDef) and not n.name.startswith("_")]
        for step in steps:
            units[f"{module}:{step.name}"] = [n for n in body if n is step or n not in steps]
    trees = {name: ast.Module(statements, []) for name, statements in units.items()}
    # `unparse`, unlike `dump`, stays the same from one Python version to the next.
    return {
        name: (hash_json(ast.unparse(tree)), sorted(set(find_imports(tree, package))))
        for name, tree in trees.items()
    }


@cache
def _load_index() -> CodeIndex:
    paths = sorted(PACKAGE.rglob("*.py"))

    def build_index(directory: Path) -> None:
        index = {name: unit for path in paths for name, unit in _index_module(path).items()}
        write_json(directory / "index.json", index)

    key = [sys.version, {path.relative_to(PACKAGE).as_posix(): hash_file(path) for path in paths}]
    index: CodeIndex = read_json(get_or_create("code/index", key, build_index) / "index.json")
    return index


@cache
def hash_library() -> str:
    """Return one hash of all modules."""
    return hash_json({name: unit[0] for name, unit in _load_index().items()})


@cache
def hash_code(root: str) -> str:
    """Return a hash of the module or step `root`, and of the modules that it imports in turn."""
    index = _load_index()
    pending, hashes = [root if root in index else root.partition(":")[0]], {}
    if pending[0] not in index:
        raise ValueError(f"`root` must be a module or a step of lexdiff, got {root!r}")
    for name in pending:
        if name in index and name not in hashes and not name.startswith(IGNORED_MODULES):
            hashes[name], imports = index[name]
            package = name.partition(":")[0].rpartition(".")[0]
            pending += [*imports, package] if package != "lexdiff" else imports
    return hash_json(hashes)
