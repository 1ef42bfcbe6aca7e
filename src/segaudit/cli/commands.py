"""The commands: parse, call, show. Each imports its heavy modules only when it runs."""

import shutil
from collections.abc import Callable
from typing import Any

import click

import segaudit
from segaudit import limits
from segaudit.cli.options import (
    Command,
    given,
    language_option,
    option,
    protocol_options,
    rfm_options,
)
from segaudit.cli.streams import toml_for_standard_output
from segaudit.errors import Refusal, refusal, require_extra
from segaudit.messages import Language

_OF_THE_DEMO = ("preset", "variants", "resamples", "seed")
_say = Language()


class _Commands(click.Group):
    def list_commands(self, context: click.Context) -> list[str]:
        return list(self.commands)


@click.group(
    cls=_Commands,
    help=_say("help-main"),
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(segaudit.__version__, prog_name="segaudit")
def main() -> None:
    pass


def _command(name: str, options: list[Any] | None = None) -> Callable[[Any], Any]:
    """A command that speaks the chosen language, refusals included."""

    def register(function: Callable[..., None]) -> click.Command:
        def run(lang: str, twice: list[str], **arguments: Any) -> None:
            try:
                if twice:
                    raise refusal("option-twice", options=twice)
                function(Language(lang), **arguments)
            except Refusal as refused:
                lines = [Language(lang)("refused"), *refused.explain(lang)]
                click.echo("\n  - ".join(lines), err=True)
                raise click.exceptions.Exit(2) from None

        as_command = main.command(name, help=_say(f"help-{name}"), cls=Command)
        command = as_command(language_option()(function))
        command.params += options or []
        command.callback = run
        return command

    return register


def _outputs(function: Any) -> Any:
    for add in reversed(
        [
            option("--json", "as_json", is_flag=True),
            option("--full", is_flag=True),
            option("--report", metavar="F.html"),
            option("--bundle", metavar="F.zip"),
            option("--no-rows", is_flag=True),
            option("--customers", metavar="F.csv|F.xlsx"),
            option("--figures", metavar="DIR"),
            option("--diagnose", is_flag=True),
            option("--gate", is_flag=True),
            option("--threads", type=int, metavar="N"),
        ]
    ):
        function = add(function)
    return function


def _run(
    call: Callable[..., Any],
    say: Language,
    as_json: bool,
    full: bool,
    no_rows: bool,
    gate: bool,
    **options: Any,
) -> None:
    from segaudit.cli.terminal import shown_progress
    from segaudit.report.command import Paths
    from segaudit.report.text import WIDTH, summary

    with shown_progress(say) as progress:
        result = call(**given(options), bundle_rows=not no_rows, lang=say.code, progress=progress)
    if as_json:
        click.echo(result.to_json(), nl=False)
    else:
        width = min(WIDTH, shutil.get_terminal_size((WIDTH, 0)).columns)
        paths = None
        if "data" in options:
            paths = Paths(options["data"], options["labels_file"], options["later"])
        lead, rest = summary(result, say, width, paths, full).split("\n\n", 1)
        click.echo(f"{click.style(lead, bold=True)}\n\n{rest}")
    written = {
        "report": "wrote",
        "customers": "wrote",
        "figures": "wrote",
        "bundle": "wrote" if no_rows else "wrote-rows",
    }
    for name, code in written.items():
        if options[name]:
            click.echo(say(code, file=options[name]), err=True)
    if options["customers"]:
        click.echo(say("explain-stay-share"), err=True)
    if gate and not result.passes_gate:
        click.echo(say("gate-closed"), err=True)
        raise click.exceptions.Exit(1)


@_command("demo", [each for each in protocol_options() if each.name in _OF_THE_DEMO])
@_outputs
def demo(say: Language, **options: Any) -> None:
    _run(segaudit.demo, say, **options)


@_command("audit", protocol_options())
@click.argument("data", metavar="FILE")
@option("--protocol", metavar="FILE")
@option("--labels-file", metavar="FILE")
@option("--later", metavar="FILE")
@_outputs
@option("--scheduler", metavar="ADDRESS")
def audit(say: Language, **options: Any) -> None:
    _run(segaudit.audit, say, **options)


@_command("init", protocol_options())
@click.argument("data", metavar="FILE")
@option("-o", "--output", metavar="FILE")
@option("--labels-file", metavar="FILE")
def init(say: Language, **options: Any) -> None:
    from segaudit.cli.terminal import shown_progress

    with shown_progress(say) as progress:
        text, remarks = segaudit.init(**given(options), lang=say.code, progress=progress)
    if options["output"]:
        click.echo("\n".join([*remarks, say("wrote-protocol", file=options["output"])]))
    else:
        click.echo(toml_for_standard_output(text))


@_command("seal")
@click.argument("protocol")
@click.argument("data", metavar="FILE")
@option("--labels-file", metavar="FILE")
@option("--later", metavar="FILE")
def seal(say: Language, **options: Any) -> None:
    from segaudit.protocol.seal import lock_path

    seals = segaudit.seal(**options).seals
    click.echo(say("wrote", file=str(lock_path(options["protocol"]))))
    click.echo(say("status-sealed", time=seals[-1].time, digest=seals[-1].digest[:16]))
    if len(seals) > 1:
        click.echo(say("status-resealed", count=len(seals) - 1))


@_command("rfm", rfm_options())
@click.argument("data", metavar="FILE")
@option("-o", "--output", metavar="FILE", required=True)
@click.option("--later", metavar="FILE", help=_say("option-rfm-later"))
def rfm(say: Language, **options: Any) -> None:
    lines = segaudit.rfm(**given(options)).describe(say.code)
    written = [say("wrote", file=options[name]) for name in ("output", "later") if options[name]]
    click.echo("\n".join([*lines, "", *written]))


@_command("verify")
@click.argument("bundle")
@option("--threads", type=click.IntRange(1, limits.THREADS), metavar="N")
def verify(say: Language, bundle: str, threads: int | None) -> None:
    from segaudit.cli.terminal import shown_progress

    with shown_progress(say) as progress:
        outcome = segaudit.verify(bundle, threads=threads, progress=progress)
    click.echo("\n".join(outcome.describe(say.code)), err=not outcome)
    if not outcome:
        raise click.exceptions.Exit(1)


@_command("serve")
@option("--port", type=click.IntRange(0, 65535), default=0, metavar="N")
@option("--no-browser", is_flag=True)
def serve(say: Language, port: int, no_browser: bool) -> None:
    require_extra("web")
    from segaudit.web.server import serve

    serve(port, say, open_browser=not no_browser, announce=click.echo)
