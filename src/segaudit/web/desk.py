"""One user's work: a file, its declaration, a run. It holds no rule of its own."""

import threading
from pathlib import Path
from typing import Any

from segaudit import example
from segaudit.api.auditing import audit
from segaudit.api.inputs import Inputs, checked, load_table
from segaudit.api.preparing import rfm, seal_for
from segaudit.api.results import Result
from segaudit.customers.chooser import choose
from segaudit.customers.variables import ColumnReader
from segaudit.errors import Cancelled, Refusal, refusal
from segaudit.files import write_text
from segaudit.messages import Message, message
from segaudit.protocol.model import Protocol
from segaudit.protocol.seal import append_seal, lock_path
from segaudit.protocol.sections import Reading
from segaudit.protocol.toml import load_protocol, protocol_text
from segaudit.reading.source import NamedFile
from segaudit.reading.table import Table, as_text
from segaudit.resampling.progress import Progress
from segaudit.transactions.rfm import Rfm

PREVIEW_ROWS = 4


class Desk:
    def __init__(self, folder: Path) -> None:
        self.folder, self.protocol_path = folder, folder / "protocol.toml"
        self.lock = threading.RLock()
        self.file: NamedFile | None = None
        self.rfm: Rfm | None = None
        self.progress: Progress | None = None
        self._forget()

    def _forget(self) -> None:
        self.step = "declare" if self.file else "file"
        self.form: dict[str, Any] = {}
        self.columns: list[dict[str, Any]] = []
        self.notes: tuple[Message, ...] = ()
        self.problems: tuple[Message, ...] = ()
        self.rows = 0
        self.protocol: Protocol | None = None
        self.result: Result | None = None

    def _idle(self) -> NamedFile:
        if self.step == "running":
            raise refusal("web-busy")
        if self.file is None:
            raise refusal("web-no-file")
        return self.file

    def open(self, file: NamedFile | None) -> None:
        """Begin anew. Seals stay on record for as long as the file does."""
        if self.step == "running":
            raise refusal("web-busy")
        for path in self.folder.iterdir():
            if path.suffix != ".part" and (
                file is None or path != file.path
            ):  # .part: on its way in
                path.unlink()
        self.file, self.rfm = file, None
        self._forget()
        if file:
            self.read({})

    def open_draft(self, draft: Path, name: str, kept_as: str = "upload") -> None:
        self.open(None)
        self.open(NamedFile(draft.replace(self.folder / kept_as), name))

    def keep(self, form: dict[str, Any]) -> None:
        if self.step == "declare":
            self.form = form

    def open_demo(self) -> None:
        self.open(NamedFile(example.DATA, example.DATA.name))
        self.form = load_protocol(example.PROTOCOL).departures()

    def read(self, form: dict[str, Any]) -> None:
        """Read the file as the form says. Suggestions fill a form whose columns are new."""
        file, before = self._idle(), [column["name"] for column in self.columns]
        self.form, self.columns, self.notes = form, [], ()
        reading = self._reading()
        table = load_table(file, Protocol(**reading))[0]
        suggested = self._describe(table, Protocol(**reading))
        if before != [column["name"] for column in self.columns]:
            self.form = reading | suggested

    def _reading(self) -> dict[str, Any]:
        return {name: self.form[name] for name in Reading.model_fields if self.form.get(name)}

    def _describe(self, table: Table, reading: Protocol) -> dict[str, Any]:
        suggestions = choose(table, ColumnReader(table, reading), reading)
        self.rows, self.notes = table.cells.height, table.notes
        self.columns = [
            {
                "name": each.name,
                "cells": as_text(table.cells[each.name].head(PREVIEW_ROWS))
                .fill_null("")
                .str.head(40)
                .to_list(),
                "remarks": [
                    *(each.problems if each.role != "constant" else ()),
                    *(
                        []
                        if each.role == "variable"
                        else [message("web-why", why=f"why-{each.role}")]
                    ),
                ],
            }
            for each in suggestions
        ]
        labels = [each.name for each in suggestions if each.role == "labels"]
        return {
            # For delivered segments the transforms are the vendor's to name, not ours to improve.
            "variables": [
                {"name": e.name, "transform": "none" if labels else e.transform}
                for e in suggestions
                if e.role == "variable"
            ],
            "id": next((each.name for each in suggestions if each.usable_id), None),
            # Of a cluster number and a segment name, the name usually comes last.
            "labels": labels[-1] if labels else None,
        }

    def make_rfm(self, settings: dict[str, Any]) -> None:
        file, output = self._idle(), self.folder / "customers.csv"
        draft = output.with_suffix(".part")
        made = rfm(file, output=draft, **self._reading() | settings)
        self.open_draft(draft, output.name, output.name)
        self.rfm = made

    def review(self, form: dict[str, Any]) -> None:
        file, self.form = self._idle(), form
        self.back()
        declared = Protocol(**form)
        if not declared.variables:
            raise refusal("web-no-variables")
        read = checked(Inputs(file), declared)
        customers, self.protocol = read.customers, read.protocol
        self.rows, self.notes, self.step = len(customers.values), customers.reading, "review"

    def back(self) -> None:
        self._idle()
        self.step, self.result = "declare", None

    def start(self) -> None:
        file = self._idle()
        if self.step != "review" or self.protocol is None:
            raise refusal("web-review-first")
        write_text(self.protocol_path, protocol_text(self.protocol))
        self.step, self.progress = "running", Progress()
        threading.Thread(
            target=self._run, args=[file, self.protocol, self.progress], daemon=True
        ).start()

    def _run(self, file: NamedFile, protocol: Protocol, progress: Progress) -> None:
        result: Result | None = None
        problems: tuple[Message, ...] = (message("web-failed"),)
        try:
            if not protocol.find_recipe:  # a search cannot be sealed, and is marked exploratory
                seal = seal_for(protocol, Inputs(file))
                with self.lock:
                    progress.check()  # after a cancel, the desk may hold another file
                    append_seal(self.protocol_path, seal)
            declared = protocol if protocol.find_recipe else self.protocol_path
            result, problems = audit(file, protocol=declared, progress=progress), ()
        except Refusal as refused:
            problems = refused.problems
        except Cancelled:
            pass
        finally:
            with self.lock:
                if not progress.cancelled:
                    self.result, self.problems = result, problems
                    self.step = "result" if result else "declare"

    def cancel(self) -> None:
        """Takes effect at once; the run's thread ends at its next look at the switch."""
        if self.step == "running" and self.progress:
            self.progress.cancel()
            self.step, self.problems = "declare", (message("web-cancelled"),)

    def downloads(self) -> list[str]:
        names = ["customers.csv"] if self.rfm else []
        if self.result:
            names += ["report.html", "bundle.zip", "bundle-without-rows.zip", "protocol.toml"]
            names += ["protocol.lock"] * (not self.result.exploratory)
            names += ["customer-table.csv"] * bool(self.result.protocol.followed_k)
        return names

    def download(self, name: str, lang: str) -> Path:
        """`name` is one of `downloads`."""
        if name == "protocol.lock":
            return lock_path(self.protocol_path)
        path, result = self.folder / name, self.result
        if result and name == "report.html":
            result.write_report(path, lang)
        elif result and name.endswith(".zip"):
            result.write_bundle(path, lang, rows=name == "bundle.zip")
        elif result and name == "customer-table.csv":
            result.write_customers(path)
        return path
