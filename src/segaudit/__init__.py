"""Does a customer segmentation hold? Start with `segaudit.audit`."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from segaudit.version import VERSION as __version__

if TYPE_CHECKING:
    from segaudit.api.auditing import audit, demo
    from segaudit.api.preparing import init, rfm, seal
    from segaudit.api.results import Result
    from segaudit.errors import Cancelled, Refusal
    from segaudit.evidence.verify import verify
    from segaudit.protocol.model import Protocol
    from segaudit.protocol.toml import load_protocol
    from segaudit.resampling.progress import Progress

# Names load on first use, so that `segaudit --help` need not wait for numba and polars.
_HOMES = {
    "audit": "api.auditing",
    "demo": "api.auditing",
    "init": "api.preparing",
    "rfm": "api.preparing",
    "seal": "api.preparing",
    "Result": "api.results",
    "Cancelled": "errors",
    "Refusal": "errors",
    "verify": "evidence.verify",
    "Protocol": "protocol.model",
    "load_protocol": "protocol.toml",
    "Progress": "resampling.progress",
}
__all__ = [
    "Cancelled",
    "Progress",
    "Protocol",
    "Refusal",
    "Result",
    "__version__",
    "audit",
    "demo",
    "init",
    "load_protocol",
    "rfm",
    "seal",
    "verify",
]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'segaudit' has no attribute {name!r}")
    return getattr(import_module(f"segaudit.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
