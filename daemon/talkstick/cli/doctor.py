"""`talkstick doctor`."""

import typer

from talkstick.cli.common import ConfigOption, printable

COLOURS = {"ok": typer.colors.GREEN, "note": typer.colors.YELLOW, "FAIL": typer.colors.RED}
SUBJECT_COLUMNS = 16


def doctor(config: ConfigOption = None) -> None:
    """Check settings, microphone, models, ports and start at boot. Speak while it listens."""
    from talkstick.doctor.checks import examine

    exit_code = 0
    for finding in examine(config):
        verdict = typer.style(f"{finding.verdict:4}", COLOURS[finding.verdict])
        typer.echo(f"{verdict}  {finding.subject:{SUBJECT_COLUMNS}}{printable(finding.text)}")
        if finding.remedy:
            typer.echo(f"{'':4}  {'':{SUBJECT_COLUMNS}}-> {printable(finding.remedy)}")
        exit_code = exit_code or finding.exit_code
    raise typer.Exit(exit_code)
