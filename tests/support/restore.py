"""Restoring a backup as an admin would."""


def restored_copy(install, options="", *, archive):
    """A new installation, whose `said` is what the command printed."""
    copy = install()
    copy.said = copy.shell(f"restore {archive} {options}")
    return copy
