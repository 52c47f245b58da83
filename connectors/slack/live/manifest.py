"""The manifest from which an admin creates the Slack app."""

from importlib.resources import files


def manifest() -> str:
    return files(__package__).joinpath("manifest.yaml").read_text(encoding="utf-8")
