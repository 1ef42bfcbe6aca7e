"""One user's way from a file to a verdict. It holds no rule of its own."""

import secrets
import threading
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from segaudit import example
from segaudit.api.auditing import audit, require_proposal
from segaudit.api.inputs import Inputs, checked
from segaudit.api.later import checked_later, require_id
from segaudit.api.preparing import seal_for
from segaudit.api.results import Result
from segaudit.customers.finding import Finding
from segaudit.errors import Cancelled, Refusal, refusal
from segaudit.files import write_text
from segaudit.messages import Message, message
from segaudit.protocol.model import VARIABLE_OPTIONS, Protocol
from segaudit.protocol.seal import Lock, lock_path
from segaudit.protocol.sections import Reading
from segaudit.protocol.toml import protocol_text
from segaudit.reading.source import NamedFile
from segaudit.resampling.progress import Progress
from segaudit.web.form import OF_COLUMNS, Form, enter, reading_of, use_column
from segaudit.web.tries import Tries
from segaudit.web.upload import Preview, Upload, preview

BUSY = ("checking", "running")
# Entries of the form that steer the page or the call, and are no settings.
_NOT_SETTINGS = ("knows_recipe", "diagnose")


@dataclass(frozen=True)
class Review:
    protocol: Protocol
    finding: Finding | None
    notes: tuple[Message, ...]


@dataclass(frozen=True)
class Finished:
    key: str  # a link to a download names it, so that it never gives another run's
    result: Result
    lock: Lock
    commands: list[str]


class Desk:
    def __init__(self, folder: Path) -> None:
        self.folder, self.lock, self._tries = folder, threading.RLock(), Tries()
        # A request says which revision its tab shows, so that a stale tab changes nothing.
        self.revision, self.step = 0, "file"
        self.upload: Upload | None = None
        self.form: Form = {}
        self.review: Review | None = None
        self.finished: Finished | None = None
        self.progress: Progress | None = None
        self.problems: tuple[Message, ...] = ()
        self.notice: Message | None = None

    def _refuse_if_busy(self) -> None:
        if self.step in BUSY:
            raise refusal("web-busy")

    def _idle(self) -> Upload:
        self._refuse_if_busy()
        if self.upload is None:
            raise refusal("web-no-file")
        return self.upload

    # ---- Files

    def open(self, file: NamedFile, form: Form | None = None) -> None:
        self._refuse_if_busy()
        for path in self.folder.iterdir():
            if path.suffix != ".part" and path != file.path:  # a .part is on its way in
                path.unlink()
        self.upload, self.form, self.step = Upload(file), {}, "declare"
        self.review = self.finished = None
        self.read()
        self.form = form or self.form

    def open_demo(self, lang: str = "en") -> None:
        form = Protocol(**example.settings(lang)).departures()
        self.open(NamedFile(example.DATA, example.DATA.name), form)

    def attach_later(self, file: NamedFile | None) -> None:
        upload = self._idle()
        if upload.later_file:
            Path(upload.later_file.path).unlink()
        upload.later_file, self.review = file, None

    def read(self) -> None:
        """As the form says. If that fails, all else stays as it was."""
        upload = self._idle()
        before, upload.preview = upload.preview, preview(upload.file, reading_of(self.form))
        if before is None or before.names != upload.preview.names:
            upload.made, upload.log_form = None, dict(upload.preview.log_roles)
            self.step = "log" if upload.log_form else "declare"
            self._suggest(upload.preview)
        elif upload.made:
            upload.make_customers(reading_of(self.form))

    def make_customers(self) -> None:
        upload = self._idle()
        is_first = upload.made is None
        upload.make_customers(reading_of(self.form))
        self.step, self.review = "declare", None
        if is_first and upload.made_preview:
            self._suggest(upload.made_preview)
            # Monetary is frequency times basket, so it is what is at stake and no third variable.
            use_column(self.form, "monetary", None, upload.made_preview.names)
            self.form["value"] = "monetary"

    def take_as_customers(self) -> None:
        upload = self._idle()
        upload.made, self.step, self.review = None, "declare", None
        if upload.preview:
            self._suggest(upload.preview)
            if customer := upload.preview.log_roles.get("id"):
                use_column(self.form, customer, None, upload.preview.names)
                self.form["exclude"] = customer

    def _suggest(self, shown: Preview) -> None:
        self.form = {n: v for n, v in self.form.items() if n not in OF_COLUMNS} | shown.suggested

    # ---- The form

    def enter(self, name: str, value: Any, lang: str, column: str | None = None) -> None:
        upload, self.review = self._idle(), None
        if name in VARIABLE_OPTIONS or column:
            names = upload.customers_preview.names if upload.customers_preview else []
            use_column(self.form, str(column), name or None, names)
        elif self.step == "log" and name not in Reading.model_fields:
            enter(upload.log_form, name, value, lang)
        else:
            enter(self.form, name, value, lang)
        if name in Reading.model_fields:
            self.read()

    def go_on(self) -> None:
        """What the screen's main button does, once a cure has been entered."""
        if self.step == "log":
            self.make_customers()
        elif self._idle().preview:
            self.check()

    def go(self, step: str) -> None:
        """To any screen that has something to show. Nothing is discarded."""
        self._refuse_if_busy()
        has = {"file": True, "log": self.upload, "declare": self.upload, "review": self.review}
        if (has | {"result": self.finished}).get(step):
            self.step = step

    def _declared(self, upload: Upload) -> Protocol:
        unused = [*_NOT_SETTINGS, *(Reading.model_fields if upload.made else ())]
        if "labels" in self.form:
            unused += ["proposed"] if self.form.get("knows_recipe") else ["proposed", "variables"]
        settings = {name: value for name, value in self.form.items() if name not in unused}
        if "variables" not in unused and not settings.get("variables"):
            raise refusal("web-no-variables")
        return Protocol(**settings)

    # ---- The two long steps

    def check(self) -> None:
        upload = self._idle()
        declared = self._declared(upload)
        require_id(declared, upload.later)
        diagnose = bool(self.form.get("diagnose"))

        def work(progress: Progress) -> Callable[[], None]:
            read = checked(Inputs(upload.customers), declared, progress=progress)
            require_proposal(read.protocol, diagnose)
            checked_later(upload.later, read)
            review = Review(read.protocol, read.finding, read.customers.reading)

            def show() -> None:
                self.review, self.step = review, "review"

            return show

        self._in_background("checking", work)

    def start(self, commands: list[str]) -> None:
        upload, diagnose = self._idle(), bool(self.form.get("diagnose"))
        if self.step != "review" or self.review is None:
            raise refusal("web-review-first")
        protocol, key = self.review.protocol, secrets.token_hex(8)

        def work(progress: Progress) -> Callable[[], None]:
            seal = seal_for(protocol, Inputs(upload.customers), upload.later)
            path = self.folder / f"{key}.toml"
            with self.lock:
                progress.check()  # after a cancel, the desk may hold another file
                lock = self._tries.lock_for(upload.digest, seal)
                write_text(path, protocol_text(protocol))
                write_text(lock_path(path), lock.text())
            given: Form = {"later": upload.later, "diagnose": diagnose, "progress": progress}
            result = audit(upload.customers, protocol=path, **given)

            def show() -> None:
                self._tries.add(upload.digest, lock, result.verdict)
                self.finished, self.step = Finished(key, result, lock, commands), "result"

            return show

        self._in_background("running", work)

    def _in_background(self, step: str, work: Callable[[Progress], Callable[[], None]]) -> None:
        """`work` gives what is to be done to the desk, unless it was cancelled meanwhile."""
        self.step, self.progress = step, (progress := Progress())

        def run() -> None:
            show = None
            problems: tuple[Message, ...] = (message("web-failed"),)
            try:
                show, problems = work(progress), ()
            except Refusal as refused:
                problems = refused.problems
            except Cancelled:
                pass
            finally:
                with self.lock:
                    if not progress.cancelled:
                        self.step, self.problems = "declare", problems
                        if show:
                            show()

        threading.Thread(target=run, daemon=True).start()

    def cancel(self) -> None:
        """Takes effect at once; the thread ends at its next look at the switch."""
        if self.step in BUSY and self.progress:
            self.progress.cancel()
            self.step, self.notice = "declare", message("web-cancelled")
