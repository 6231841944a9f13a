"""The command's JSON as objects. docs/json.md describes the fields.

The annotations name the fields that are used most. Every other field is an attribute too, even one of a later release.
"""

from __future__ import annotations

import copy
import html
import json
from typing import Any, TypeVar

from ._command import Call, Error

AnyResult = TypeVar("AnyResult", bound="Result")


def wrap(name: str, value: Any) -> Any:
    if isinstance(value, list):
        return [wrap(name, item) for item in value]
    if isinstance(value, dict):
        return Party(value) if name in ("culprits", "suspects", "ranks", "stragglers", "host_events") else Record(value)
    return value


class Record:
    """A JSON object whose fields are attributes."""

    def __init__(self, fields: dict[str, Any]) -> None:
        self._fields = fields

    def __getattr__(self, name: str) -> Any:
        # copy and pickle ask for attributes before _fields is set.
        if name.startswith("_") or name not in self._fields:
            raise AttributeError(f"{type(self).__name__} has no field {name!r}")
        # Kept, so that report.ranks[n] in a loop does not wrap every rank each time.
        value = self.__dict__[name] = wrap(name, self._fields[name])
        return value

    def __dir__(self) -> list[str]:
        return sorted({*super().__dir__(), *self._fields})

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Record) and self._fields == other._fields

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(f'{name}={value!r}' for name, value in self._fields.items())})"

    def to_dict(self) -> dict[str, Any]:
        """A copy of the JSON, whole."""
        return copy.deepcopy(self._fields)


class Party(Record):
    """A global rank and where it ran. A host that is to blame as a whole has no rank."""

    rank: int | None
    host: str | None
    node: str | None
    pid: int | None
    gpu: str | None


class Result(Record):
    """What one use of the command gave."""

    summary: str
    notes: list[str]
    action: str
    retry: str
    drain: list[Record]
    exclude: list[Record]
    next_steps: list[str]
    commands: list[Record]
    skipped: list[Record]

    def __init__(self, fields: dict[str, Any], call: Call) -> None:
        super().__init__(fields)
        self._call = call
        self._rendered: dict[str, str] = {}

    @classmethod
    def of(cls: type[AnyResult], call: Call) -> AnyResult:
        return cls(json.loads(call.run("json")), call)

    def render(self, form: str = "text") -> str:
        """The report in a form that --format takes. The files are read again for each form."""
        if form not in self._rendered:
            self._rendered[form] = self._call.run(form)
        return self._rendered[form]

    def __str__(self) -> str:
        return self.summary

    def __repr__(self) -> str:
        return f"<culprit.{type(self).__name__}: {self.summary}>"

    def _as_html(self) -> str:
        return f"<pre>{html.escape(self.render())}</pre>"

    def _repr_html_(self) -> str:
        try:
            return self._as_html()
        except Error as error:
            return f"<p>{html.escape(self.summary)}</p><p>There is no page: {html.escape(str(error))}</p>"


class Report(Result):
    """The verdict on one job."""

    failure: str
    cause: str
    confidence: str
    rule: str | None
    world_size: int | None
    fingerprint: str
    culprits: list[Party]
    suspects: list[Party]
    ranks: list[Party]
    stragglers: list[Party]
    reporters: list[int]
    evidence: list[Record]
    waits: list[Record]
    attempts: list[Record]
    timeline: Record
    coverage: Record

    def _as_html(self) -> str:
        # The frame keeps the page's styles out of the notebook.
        page = html.escape(self.render("html"))
        return f'<iframe sandbox title="culprit" style="width:100%;height:48em;border:0" srcdoc="{page}"></iframe>'


class History(Result):
    """What recurs across jobs."""

    jobs: int
    incidents: list[Record]
    offenders: list[Record]
    recurring: list[Record]
