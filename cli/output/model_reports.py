"""Prints what models have done, what they cost, and what a build would cost."""

from cli.output.terminal import say, warn
from schema.settings import Settings
from services.build.dry_run import Estimate
from services.monitoring.status import ModelStatus, Spend
from text.plurals import counted


def show_estimate(estimate: Estimate, settings: Settings) -> None:
    if not (settings.writer or settings.embedder):
        say("No model is set, so nothing would be sent and there would be no cost.")
        return
    if settings.writer:
        say(f"Documents and threads to read: {estimate.units:,}, with {counted(estimate.source_tokens, 'token')}.")
        say(f"Existing pages to rewrite: {estimate.pages:,}.")
        if estimate.pictures:
            say(f"Pictures to describe: {estimate.pictures:,}.")
        tokens = f"{estimate.sent:,} tokens sent and {estimate.received:,} received"
        say(f"That takes about {counted(estimate.calls, 'call')}, with {tokens}.")
    if settings.embedder:
        say(f"The embedding endpoint would get about {counted(estimate.embedded, 'token')}.")
    if estimate.cost is None:
        say("To see the cost, set each model's prices, such as BIBLE_LLM_PRICE_IN and BIBLE_LLM_PRICE_OUT.")
    else:
        say(f"Estimated cost: {_money(estimate.cost)}, with no discount for cached prompts.")


def show_status(model: ModelStatus, *, brief: bool = False) -> None:
    if model.total.calls:
        say(f"Spent today: {_describe_spend(model.today)}")
        if not brief:
            say(f"Spent in total: {_describe_spend(model.total)}")
    for limit, unit in ((model.daily_budget, ""), (model.daily_tokens, " tokens")):
        if limit is not None and not brief:
            say(f"Daily budget: {limit:,}{unit}")
    if model.rejected:
        say(f"The checker rejected {counted(model.rejected, 'statement')}. `bible rejects` lists them.")
    if model.name is None:
        return
    show_unsent(model)
    if model.pending or model.unwritten:
        waiting = f"{model.pending:,} to read or link, {counted(model.unwritten, 'page')} to write"
        say(f"Waiting for the model: {waiting}. All of it is searchable already, and `bible build` continues the work.")
    if model.needs_approval:
        say("It waits for your approval. `bible build --dry-run` prices it, and `bible build --yes` goes ahead.")
    for error in model.setbacks[: 3 if brief else None]:
        others = f" and {error.count - 1:,} more" if error.count > 1 else ""
        warn(f"  {error.path}{others}: {error.reason}")


def show_unsent(model: ModelStatus) -> None:
    if model.unsent:
        say(f"Not sent to the model, because they are restricted or --never-send: {counted(model.unsent, 'item')}.")


def _describe_spend(spend: Spend) -> str:
    tokens = f"{counted(spend.sent, 'token')} sent ({spend.cached:,} cached), {spend.received:,} received"
    return f"{counted(spend.calls, 'call')}, {tokens}" + ("" if spend.cost is None else f", cost {_money(spend.cost)}")


def _money(amount: float) -> str:
    return f"{amount:,.2f}" if amount >= 0.1 or not amount else f"{amount:.4f}"
