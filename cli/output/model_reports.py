"""Words for what models get, have done and would cost."""

from cli.output.terminal import say, warn
from schema.settings import Settings
from services.build.dry_run import Estimate
from services.monitoring.status import ModelStatus, Spend
from text.plurals import counted


def estimate(found: Estimate, settings: Settings) -> None:
    if not settings.endpoints:
        say("No model is set, so nothing would be sent, at no cost.")
        return
    if settings.writer:
        say(f"Files and conversations to read: {found.units:,}, of {counted(found.source_tokens, 'token')}.")
        say(f"Existing pages to reword: {found.pages:,}.")
        say(f"About {counted(found.calls, 'call')}, {found.sent:,} tokens sent and {found.received:,} received.")
    if settings.embedder:
        say(f"To embed at the endpoint: about {counted(found.embedded, 'token')}.")
    if found.cost is None:
        say("For the cost, set each model's prices, such as BIBLE_LLM_PRICE_IN and BIBLE_LLM_PRICE_OUT.")
    else:
        say(f"Estimated cost: {_money(found.cost)}, with no discount for cached prompts.")


def status(model: ModelStatus, *, brief: bool = False) -> None:
    if model.total.calls:
        say(f"Spent today: {_spend(model.today)}")
        if not brief:
            say(f"Spent in all: {_spend(model.total)}")
    for limit, unit in ((model.daily_budget, ""), (model.daily_tokens, " tokens")):
        if limit is not None and not brief:
            say(f"Daily budget: {limit:,}{unit}")
    if model.rejected:
        say(f"The gate kept out {counted(model.rejected, 'statement')}; `bible rejects` lists them.")
    if model.name is None:
        return
    if model.unsent:
        say(f"Kept from the model, as restricted or never sent: {counted(model.unsent, 'item')}.")
    if model.pending or model.unwritten:
        waiting = f"{model.pending:,} to read or reconcile, {counted(model.unwritten, 'page')} to reword"
        say(f"Waiting for the model: {waiting}. All of it is searchable; `bible build` goes on.")
    for each in model.setbacks[: 3 if brief else None]:
        warn(f"  {each.path}{f' and {each.count - 1:,} more' if each.count > 1 else ''}: {each.reason}")


def _spend(spend: Spend) -> str:
    tokens = f"{counted(spend.sent, 'token')} sent ({spend.cached:,} cached), {spend.received:,} received"
    return f"{counted(spend.calls, 'call')}, {tokens}" + ("" if spend.cost is None else f", cost {_money(spend.cost)}")


def _money(amount: float) -> str:
    return f"{amount:,.2f}" if amount >= 0.1 or not amount else f"{amount:.4f}"
