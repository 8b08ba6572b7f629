"""The jobs' PYTHONPATH: links to radlock and its plug-ins, and to nothing else.

The folder that they are installed in will not do. It holds all of the launcher's packages, which would hide the pinned
ones of a job's conda environment.
"""

from contextlib import suppress
from importlib.metadata import entry_points
from pathlib import Path

from radlock.core.code import package_path
from radlock.core.errors import RadlockError, cause_and_remedy
from radlock.core.files import write_text
from radlock.core.hashing import short_digest
from radlock.core.local import STATE
from radlock.plan.modules import analysis_modules
from radlock.plan.schema import Plan

_GROUPS = ("radlock.datasets", "radlock.models", "radlock.metrics")
_METADATA = "Metadata-Version: 2.1\nName: radlock-plugins\nVersion: 0\n"


def job_path(plan: Plan) -> Path:
    """Return a folder of links to radlock and the plug-ins, for PYTHONPATH. It is made if it is missing."""
    offers = [offer for group in _GROUPS for offer in entry_points(group=group)]
    modules = [name for kind in (*plan.datasets.values(), *plan.models.values()) for name in kind.implementations()]
    modules += analysis_modules(plan)
    packages = {name.partition(".")[0] for name in ("radlock", *modules, *(offer.module for offer in offers))}
    targets = sorted(str(path.absolute()) for path in map(package_path, packages) if path)
    declared = "".join(f"[{offer.group}]\n{offer.name} = {offer.value}\n" for offer in offers)
    # Named by its content, so that a run under another installation changes nothing beneath this one.
    folder = (STATE / "libraries" / short_digest([targets, declared])).absolute()
    metadata = folder / "radlock_plugins-0.dist-info"
    for name, text in (("METADATA", _METADATA), ("entry_points.txt", declared)):
        if not (metadata / name).exists() or (metadata / name).read_bytes() != text.encode():
            write_text(metadata / name, text)
    for target in map(Path, targets):
        try:
            with suppress(FileExistsError):
                (folder / target.name).symlink_to(target)
        except OSError as error:
            raise RadlockError(f"{folder}: cannot hold a symbolic link: {cause_and_remedy(error)}") from None
        if not (folder / target.name).is_symlink():
            raise RadlockError(f"{folder}: holds copies where radlock made links. Delete it, and run again.")
    return folder
