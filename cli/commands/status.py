"""`bible status` describes the installation."""

from cli.home import open_home
from cli.options import AsJson
from cli.output.terminal import say_json


def status(as_json: AsJson = False) -> None:
    """Show the sources, teams, backlog and model costs.

    It also lists every skipped item, with the reason.
    """
    from cli.output import status_reports

    with open_home() as store:
        state = status_reports.read_status(store)
    if as_json:
        say_json(state)
    else:
        status_reports.show_status(state)
