"""`bible worker` runs background jobs."""

from cli.options import Host, MetricsPort
from cli.output.terminal import say
from cli.service import lifetime
from cli.service.startup import start_service
from schema.progress import LOGGED


def worker(host: Host = "127.0.0.1", metrics_port: MetricsPort = None) -> None:
    """Run syncs and compiles in the background.

    It also runs the schedule and the Slack bot if no other process does.
    """
    with start_service(host, metrics_port) as (store, metrics):
        from answers.retrieve.rankers import load_models
        from api.rate_limits import RateLimits
        from api.slack_bot.bots import Bots
        from jobs.worker import Worker

        bots = Bots(store, lambda: load_models(store, LOGGED), RateLimits(store.settings))
        life = lifetime.Lifetime(metrics.health, Worker(store, bots.listener, bots.send_notifications))
        say("Working. Ctrl-C ends it.")
        life.run(stop_accepting=lambda: None, close=bots.close)
