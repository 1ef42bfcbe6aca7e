"""The files that the page hands out. Each is written when it is asked for."""

from pathlib import Path

from segaudit.export import write_csv
from segaudit.files import replacing, write_text
from segaudit.messages import Language
from segaudit.protocol.toml import protocol_text
from segaudit.web.desk import Desk
from segaudit.web.upload import CUSTOMERS_FILE, LATER_FILE


def offered(desk: Desk) -> dict[str, str]:
    """Each name, with the key that a link to it must carry."""
    names, made = dict[str, str](), desk.upload and desk.upload.made
    if desk.finished:
        tables = ["customer-table.xlsx", "customer-table.csv"]
        own = ["report.html", *(tables if desk.finished.result.protocol.followed_k else ())]
        own += ["bundle.zip", "bundle-without-rows.zip", "protocol.toml", "protocol.lock"]
        names |= dict.fromkeys(own, desk.finished.key)
    if desk.upload and made:
        names |= dict.fromkeys([CUSTOMERS_FILE, *[LATER_FILE] * bool(made.later)], desk.upload.key)
    return names


def written(desk: Desk, name: str, say: Language) -> Path:
    """`name` is one that is offered."""
    path, finished, made = desk.folder / name, desk.finished, desk.upload and desk.upload.made
    if name in (CUSTOMERS_FILE, LATER_FILE) and made:
        with replacing(path) as file:
            write_csv((made.later if name == LATER_FILE and made.later else made).table, file)
        return path
    assert finished
    if name == "report.html":
        finished.result.write_report(path, say)
    elif name.endswith(".zip"):
        finished.result.write_bundle(path, say.code, rows=name == "bundle.zip")
    elif name == "protocol.toml":
        write_text(path, protocol_text(finished.result.protocol, say.code))
    elif name == "protocol.lock":
        write_text(path, finished.lock.text())
    else:
        finished.result.write_customers(path, say.code)
    return path
