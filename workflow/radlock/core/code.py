"""Digests of library and plug-in code. Snakemake does not see imports, so each job's key has to."""

import ast
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from radlock.core.hashing import digest, file_hash
from radlock.core.installation import LIBRARY

_TEMPLATES = ("*.j2", "*.css")
_KEYWORD = re.compile(rb"import\b")
_IMPORT = re.compile(rb"\n *((?:from [\w.]+ )?import (?:\([^)]*\)|.*))")
_NAMED = re.compile(rb"""["']([\w.]+):[\w.]+["']""")


def code_digest(modules: Iterable[str], skip: tuple[str, ...] = (), with_named: bool = False) -> str:
    """Return a digest of the modules and of all that they import from their own package or radlock, less `skip`.

    `with_named` adds the modules that they name in strings of the form "module:attribute", as the tables of kinds do.
    """
    pending, hashes = list(modules), {}
    packages = {"radlock", *(name.partition(".")[0] for name in pending)}
    while pending:
        name = pending.pop()
        if name in hashes or name in {"radlock", "radlock.version"} or name.startswith(skip):
            continue
        if name.partition(".")[0] in packages and (path := _source(name)):
            hashes[name], imported, named = _inspect(name, path)
            pending += [*imported, *(named if with_named else []), name.rpartition(".")[0]]
    return digest(hashes)


def library_digests(plugins: Iterable[str]) -> dict[str, str]:
    """Return one digest of all radlock's source, however it is divided, and one for each plug-in module."""
    return {"radlock": _digest_of(LIBRARY)} | plugin_digests(plugins)


@cache
def _digest_of(library: Path) -> str:
    paths = (path for pattern in ("*.py", *_TEMPLATES) for path in library.rglob(pattern))
    return digest({path.relative_to(library).as_posix(): file_hash(path) for path in paths})


def plugin_digests(modules: Iterable[str]) -> dict[str, str]:
    """Return a digest for each of the modules that is not radlock's, over all that it imports from its own package."""
    return {name: code_digest([name], ("radlock.",)) for name in sorted(modules) if not name.startswith("radlock.")}


def package_path(package: str) -> Path | None:
    """Return a top-level package's folder, or a lone module's file, without importing it."""
    if package == "radlock":
        return LIBRARY
    if (spec := find_spec(package)) and spec.submodule_search_locations:
        return Path(next(iter(spec.submodule_search_locations)))
    return Path(spec.origin) if spec and spec.origin else None


def has_source(module: str) -> bool:
    """Tell whether the module is installed as Python source, so that a change to it can be seen."""
    return _source(module) is not None


@cache
def _source(name: str) -> Path | None:
    package, *inner = name.split(".")
    if not (root := package_path(package)) or not root.is_dir():
        return None if inner else root
    base = root.joinpath(*inner)
    return next((path for path in (base / "__init__.py", base.with_suffix(".py")) if path.is_file()), None)


@cache
def _inspect(name: str, path: Path) -> tuple[str, list[str], list[str]]:
    """The file's hash, with its package's templates; every name that it may import; and the modules in its strings."""
    is_package = path.name == "__init__.py"
    imported, source = [], path.read_bytes()
    for node in _statements(_with_imports(source)):
        if isinstance(node, ast.Import):
            imported += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            anchor = name.split(".")[: name.count(".") + 1 + is_package - node.level] if node.level else []
            module = ".".join([*anchor, *filter(None, [node.module])])
            imported += [module, *(f"{module}.{alias.name}" for alias in node.names)]
    named = [module.decode() for module in _NAMED.findall(source)]
    templates = sorted(file for pattern in _TEMPLATES for file in path.parent.glob(pattern)) if is_package else []
    return digest([file_hash(file) for file in (path, *templates)]), imported, named


def _with_imports(source: bytes) -> ast.Module:
    """The module or, where every import plainly starts a line, those alone. Parsing all is most of a run's start."""
    found = _IMPORT.findall(b"\n" + source)
    if len(found) == len(_KEYWORD.findall(source)) and not re.search(rb"\\[\r\n]", source):
        with suppress(SyntaxError):
            return ast.parse(b"\n".join(found))
    return ast.parse(source)


def _statements(node: ast.AST) -> Iterator[ast.AST]:
    """Every statement, however deeply nested."""
    for block in ("body", "orelse", "finalbody", "handlers", "cases"):
        for inner in getattr(node, block, ()):
            yield inner
            yield from _statements(inner)
