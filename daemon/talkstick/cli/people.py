"""`talkstick people`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from talkstick.cli.common import ConfigOption, JsonOption, load_settings, print_table, printable
from talkstick.settings import Settings
from talkstick_protocol import ControlClient
from talkstick_protocol.commands import ForgetPerson, People, Person, RenamePerson
from talkstick_protocol.errors import NotRunningError

app = typer.Typer(help="List, rename or forget the people who have enrolled.", no_args_is_help=True)

Name = Annotated[str, typer.Argument(help="As `people list` shows it, in any case.")]


def running_daemon(settings: Settings) -> ControlClient | None:
    """None if there is none, and the store is this user's own."""
    client = ControlClient(settings.control_socket)
    try:
        client.status()
    except NotRunningError as error:
        if settings.control_group:  # The store belongs to the service's account.
            raise NotRunningError(f"{error} Start it: only it can open the people store.") from None
        return None
    return client


def keeper(settings: Settings) -> ControlClient | None:
    """The daemon that changes go through. A store that the user has named need not be the daemon's."""
    named = "people" in settings.model_fields_set and not settings.control_group
    return None if named else running_daemon(settings)


@app.command("list")
def list_people(json: JsonOption = False, config: ConfigOption = None) -> None:
    """Show who has enrolled."""
    people = _everyone(config)
    if json:
        typer.echo(People(people=tuple(people)).model_dump_json(exclude={"reply"}))
    elif people:
        rows = [
            (each.name, f"{each.seconds:.0f} s", each.enrolled.astimezone().date() if each.enrolled else "-")
            for each in people
        ]
        print_table(("Name", "Sample", "Enrolled"), rows)
    else:
        typer.echo("Nobody has enrolled. `talkstick enroll NAME` records a sample.")


@app.command()
def rename(name: Name, new_name: str, config: ConfigOption = None) -> None:
    """Give an enrolled person another name."""
    settings, command = load_settings(config), RenamePerson(name=name, new_name=new_name)
    if daemon := keeper(settings):
        daemon.do(command)
    else:
        from talkstick.people.forgetting import rename_directly

        rename_directly(settings, name, new_name)
    typer.echo(printable(f"{command.name} is now {command.new_name}."))


@app.command()
def forget(name: Name, config: ConfigOption = None) -> None:
    """Erase a person's name, sample and voiceprints, and take the name out of every record."""
    settings, command = load_settings(config), ForgetPerson(name=name)
    if daemon := keeper(settings):
        daemon.do(command)
    else:
        from talkstick.people.forgetting import forget_directly

        forget_directly(settings, name)
    typer.echo(printable(f"{command.name} is forgotten."))


def _everyone(config: Path | None) -> Sequence[Person]:
    settings = load_settings(config)
    if daemon := keeper(settings):
        return daemon.people()
    from talkstick.people.store import PeopleStore

    return [
        Person.model_validate(each, from_attributes=True) for each in PeopleStore(settings.people).people()
    ]
