"""The `markerlab` group, to which each file of commands adds its own, and what they all share.

A command imports what it needs inside its function, so that `--help` loads no large library.
"""

import tomllib
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import click

from analysis.errors import UserError
from workers.environment import place_kernel_cache, start_logging

if TYPE_CHECKING:
    from storage.access import Viewer
    from storage.settings import Settings
    from storage.store import Store

FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


def _setting(*names: str, **attributes: Any) -> Callable[[Any], Any]:
    """An option that means the same before and after the subcommand."""

    def remember(context: click.Context, option: click.Parameter, value: object) -> None:
        if value is not None and value is not False:
            context.meta.setdefault("settings", {})[option.name] = value

    return click.option(*names, expose_value=False, callback=remember, **attributes)


_home = _setting("--home", metavar="DIR", help="The data folder (default: MARKERLAB_HOME, or ~/.markerlab).")
host_option = _setting("--host", metavar="H", help="The address to listen on (default: 127.0.0.1).")
port_option = _setting("--port", type=click.IntRange(0, 65535), metavar="N", help="The port (default: 8050; 0: any).")
no_browser_option = _setting("--no-browser", is_flag=True, help="Do not open the dashboard in a browser.")
json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON document.")


class _Group(click.Group):
    group_class = type

    def add_command(self, command: click.Command, name: str | None = None) -> None:
        super().add_command(_home(command), name)


@click.group(cls=_Group, invoke_without_command=True, context_settings={"help_option_names": ["-h", "--help"]})
@_home
@host_option
@port_option
@no_browser_option
@click.version_option(package_name="markerlab")
@click.pass_context
def markerlab(context: click.Context) -> None:
    """Turn a drug screen into a biomarker, and test it on patients. With no command, start the dashboard."""
    if context.invoked_subcommand is None:
        context.invoke(markerlab.commands["serve"])


def read_toml(file: Path) -> dict[str, Any]:
    """Return the contents of a spec file, or refuse one that is not TOML."""
    try:
        return tomllib.loads(file.read_text(encoding="utf-8-sig"))
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise UserError(f"{file} is not valid TOML in UTF-8: {error}") from error


def given_settings() -> dict[str, Any]:
    """Return the settings that were typed as options, before or after the subcommand."""
    return click.get_current_context().meta.get("settings", {})


def load_settings(*, log_level: Literal["info", "warning"] = "warning") -> "Settings":
    """Return the settings, and start logging by them. `log_level` holds unless the user has set one."""
    from storage.settings import read_settings

    settings = read_settings(**{key: value for key, value in given_settings().items() if key != "no_browser"})
    if "log_level" not in settings.model_fields_set:
        settings.log_level = log_level
    start_logging(settings.log_level)
    place_kernel_cache(settings.home)
    return settings


def open_store() -> "Store":
    """Return the data folder that the settings name."""
    from storage.store import Store

    return Store(load_settings())


def store_for_work(settings: "Settings") -> "Store":
    """Return the data folder, once any broker has been seen to answer."""
    from storage.store import Store

    store = Store(settings)
    if settings.broker_url:
        from workers.broker import require_broker

        require_broker(store)
    return store


def as_operator() -> "tuple[Store, Viewer]":
    """Return the data folder, and the viewer that commands act as."""
    from storage.accounts import operator

    store = open_store()
    return store, operator(store)
