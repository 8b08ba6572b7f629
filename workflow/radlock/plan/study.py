"""A study's folder, and its plan as read from there."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from radlock.core import local
from radlock.core.errors import RadlockError, suggest
from radlock.core.spec import Invalid, first_problem
from radlock.plan.kind import map_sources
from radlock.plan.references import check_references
from radlock.plan.schema import Plan
from radlock.plan.sources import File, Source
from radlock.plan.yaml_text import read_document

STUDIES = Path("preregistration")


@dataclass(frozen=True)
class Study:
    """A folder under `preregistration/`, which holds a plan and its records."""

    name: str

    @classmethod
    def find(cls, name: str) -> "Study":
        """Return the study of this name, or raise `RadlockError` if it has no plan or its name is reserved."""
        if not STUDIES.is_dir():
            raise RadlockError(f"There is no {STUDIES}/ folder here. Run radlock from the project's top folder.")
        names = sorted(path.parent.name for path in STUDIES.glob("*/plan.yaml"))
        if name not in names:
            for misnamed in (STUDIES / name).glob("[Pp]lan.*"):
                if misnamed.name != "plan.yaml":
                    raise RadlockError(f"{misnamed}: a plan must be named plan.yaml.")
            raise RadlockError(f"{STUDIES / name / 'plan.yaml'} does not exist. {suggest(Path(name).name, names)}")
        if name in {"work", "cache"} or name.endswith(("-rehearsal", "-exploratory")):
            raise RadlockError(f"{STUDIES / name}: results/{name} is kept for other outputs. Rename the study.")
        return cls(name)

    @property
    def folder(self) -> Path:
        """The study's folder, relative to the project's top."""
        return STUDIES / self.name

    @property
    def plan_path(self) -> Path:
        """The plan as its authors edit it, which may differ from the locked one."""
        return self.folder / "plan.yaml"

    @property
    def pins_path(self) -> Path:
        """The hashes of the sources that were pinned on first use."""
        return self.folder / "pins.jsonl"

    @property
    def supplied(self) -> Path:
        """Where the user puts a file that has no known hash, and so cannot be recognised in a mirror."""
        return self.folder / "supplied"

    def locate(self, path: str) -> Path:
        """Return where a path in the plan leads. A relative one starts at the study's folder."""
        return self.folder / Path(path).expanduser()

    def read_plan(self) -> Plan:
        """Return the validated plan, or raise `RadlockError` with the line of its first fault."""
        document = read_document(self.plan_path)
        try:
            return parse_plan(document.value)
        except Invalid as problem:
            raise document.error(problem.location, str(problem)) from None

    def with_local_hashes(self, plan: Plan) -> Plan:
        """The plan with the present hash of each local file and folder written into it."""

        def pin(source: Source) -> Source:
            if source.path is None:
                return source
            path = self.locate(source.path)
            if not (path.is_file() if isinstance(source, File) else path.is_dir()):
                what = "file" if isinstance(source, File) else "folder"
                raise RadlockError(f"{path}: no such {what}; {self.plan_path} names it. {source.access or ''}".strip())
            found = local.content_hash(path)
            if source.sha256 not in {None, found}:
                raise RadlockError(f"{path}: its SHA-256 is {found}, but {self.plan_path} pins {source.sha256}.")
            return source.replace(sha256=found)

        return map_sources(plan, pin)


def parse_plan(value: Any) -> Plan:
    """Validate, and put every mapping in canonical order. Raises `Invalid`."""
    try:
        plan = Plan.model_validate(Plan.model_validate(value).canonical())
    except ValidationError as error:
        raise Invalid(*first_problem(error)) from None
    check_references(plan)
    return plan
