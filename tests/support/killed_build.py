"""A build in a process that sends itself SIGKILL at a chosen step."""

import os
import signal
import subprocess

import psycopg

from services.build.full_build import build
from store.db.database import open_store


def build_until(settings, paths, fatal_step, steps):
    """A step is a statement to Postgres, or the moment before or after a git command. `steps` records them."""
    taken = []

    def step(kind):
        if len(taken) == fatal_step:
            os.kill(os.getpid(), signal.SIGKILL)
        taken.append(kind)

    execute, run = psycopg.Cursor.execute, subprocess.run

    def executing(*arguments, **options):
        step("s")
        return execute(*arguments, **options)

    def running(*arguments, **options):
        step("g")
        done = run(*arguments, **options)
        step("g")
        return done

    psycopg.Cursor.execute, subprocess.run = executing, running
    with open_store(settings) as store:
        build(store, "test", paths)
    steps.write_text("".join(taken))
