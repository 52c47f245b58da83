"""`bible rebuild` derives everything again from the raw history."""

from typing import Annotated

import typer

from cli.home import open_home
from cli.output.terminal import TERMINAL, say


def rebuild(
    keep_vectors: Annotated[
        bool, typer.Option("--keep-vectors", help="Keep the embeddings and embed only new text, which is much quicker.")
    ] = False,
    without_model: Annotated[
        bool, typer.Option("--without-model", help="Replace the pages that a model wrote with extractive pages.")
    ] = False,
) -> None:
    """Rebuild the claims, search index and pages from the raw history.

    It reads no source, and it reuses the model's stored replies.
    """
    import services.build.rebuild
    from cli.output import build_reports
    from store.audit.audit_log import shell_actor

    with open_home() as store:
        wikis = services.build.rebuild.rebuild(
            store, shell_actor(), TERMINAL, vectors=not keep_vectors, without_model=without_model
        )
    build_reports.show_wikis(wikis)
    say("Rebuilt." if wikis else "There is nothing to rebuild yet.")
