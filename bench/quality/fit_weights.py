"""Fits the weights of search and answers: python -m bench.quality.fit_weights PATH QUESTIONS.jsonl... [PATH ...]

Each PATH is built, and asked the questions that follow it. Give several corpora of different kinds. It prints the
weights, and each corpus's scores under the weights that the others give, which is what to expect of a new corpus.
"""

import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import partial
from itertools import starmap
from pathlib import Path

import numpy as np

from answers import ask
from answers.extractive import excerpts, quoted_answer, read_statements
from answers.extractive.read_statements import Excerpt, ScoredExcerpt
from answers.request_context import RequestContext
from answers.retrieve import scoring, search
from answers.retrieve.queries.query import Query
from answers.retrieve.rankers import load_models
from bench.support.homes import temporary_home
from schema.api import responses
from schema.derived import Evidence
from schema.settings import Settings
from services import evaluation
from services.build.full_build import build
from services.evaluation import Case
from store.acl import access
from store.db.database import Store, open_store
from store.search.ranking import PassageRanker

Features = Mapping[str, float]
Group = list[tuple[Features, bool]]  # rivals, each with whether it is right
PENALTY, STEPS, MAX_RIVALS = 0.005, 1500, 8


@dataclass
class Trial:
    case: Case
    query: Query | None
    marked: list[Excerpt]  # chosen without a model
    ranked: list[ScoredExcerpt]


def context(store: Store, case: Case) -> RequestContext:
    with store.reading() as db:
        reader = access.reader(db, "bench@example.com")
    asked = case.question
    return RequestContext(
        store=store,
        models=load_models(store),
        reader=reader,
        team=None,
        question=asked,
        full_question=asked,
        query=asked,
    )


def is_right(case: Case, text: str, quotes: Iterable[Evidence]) -> bool:
    cited = [responses.Source.model_construct(path=quote.source.path, page=quote.page) for quote in quotes]
    # A right page is not enough: the answer's words must be there.
    return case.answerable and case.is_met(text, cited) and case.model_copy(update={"pages": []}).is_met(text, cited)


def answers(case: Case, chosen: Sequence[Excerpt]) -> bool:
    text = " ".join(f"{quoted_answer.as_piece(excerpt, disputed=False).text} [1]" for excerpt in chosen)
    return is_right(case, text[: evaluation.LEAD], (excerpt.evidence for excerpt in chosen))


def passages(store: Store, case: Case) -> Group:
    return [
        ({**hit.features, "logit": hit.logit}, is_right(case, hit.passage.text, hit.passage.pieces))
        for hit in context(store, case).search(case.question, ask.HITS * 3)
        if hit.logit is not None
    ]


def candidates(store: Store, case: Case) -> Group:
    asking = context(store, case)
    embedded = asking.embedded(case.question)
    with store.reading() as db:
        hits = search.scored(PassageRanker(db=db, reader=asking.reader, team=None), asking.models, embedded, ask.HITS)
    return [(hit.features, is_right(case, hit.passage.text, hit.passage.pieces)) for hit in hits]


def trial(store: Store, case: Case) -> Trial:
    asking = context(store, case)
    hits = asking.search(case.question, ask.HITS)
    groups = excerpts.eligible(hits[0].query, hits) if hits else []
    if not groups:
        return Trial(case, None, [], [])
    query = hits[0].query
    marked = excerpts.marked(query, groups)
    ranked = [] if marked else excerpts.usable(read_statements.scored(asking.models, query, groups))[:MAX_RIVALS]
    verified = [replace(one, features=read_statements.verified(asking.models, query, one, ranked)) for one in ranked]
    return Trial(case, query, marked, verified)


def descend(
    rows: Sequence[Features], names: Sequence[str], errors: Callable[[np.ndarray], np.ndarray]
) -> dict[str, float]:
    """Gradient descent with momentum. `errors` gives the loss's slope at each row's score."""
    table = np.array([[row[name] for name in names] for row in rows], float)
    varies = table.std(0) > 0
    mean, spread = table.mean(0) * varies, np.where(varies, table.std(0), 1)
    standard, weights, step = (table - mean) / spread, np.zeros(len(names)), 0
    for _ in range(STEPS):
        step = 0.9 * step - 0.1 * (standard.T @ errors(standard @ weights) + PENALTY * weights * varies)
        weights = weights + step
    fitted = dict(zip(names, weights / spread, strict=True))
    if "constant" in fitted:
        fitted["constant"] -= (weights / spread) @ mean
    return {name: float(f"{weight:.2g}") for name, weight in fitted.items()}


def fit_choice(groups: Iterable[Group], names: Sequence[str]) -> dict[str, float]:
    """Maximises the probability, under a softmax over each group, of its right members."""
    groups = [group for group in groups if any(right for _, right in group)]
    owner = np.repeat(np.arange(len(groups)), [*map(len, groups)])
    rights = np.array([right for group in groups for _, right in group])

    def errors(scores: np.ndarray) -> np.ndarray:
        odds = np.exp(scores)
        whole, right = np.bincount(owner, odds)[owner], np.bincount(owner, odds * rights)[owner]
        return (odds / whole - odds * rights / right) / len(groups)

    return descend([features for group in groups for features, _ in group], names, errors)


def answered(one: Trial, choice: Mapping[str, float]) -> tuple[Features | None, list[Excerpt]]:
    if not one.ranked:
        return None, one.marked
    rescored = (replace(each, score=scoring.weighted(each.features, choice)) for each in one.ranked)
    ranked = sorted(rescored, key=lambda each: -each.score)
    return ranked[0].features, excerpts.composed(one.query, ranked)


def fit_answers(trials: Sequence[Trial]) -> tuple[dict[str, float], dict[str, float]]:
    groups = ([(each.features, answers(one.case, [each.excerpt])) for each in one.ranked] for one in trials)
    choice = fit_choice(groups, [*read_statements.CHOICE])
    given = [(one.case, *answered(one, choice)) for one in trials if one.ranked]
    rights = np.array([answers(case, chosen) for case, _, chosen in given])
    rows, names = [features for _, features, _ in given], [*read_statements.CONFIDENCE]
    return choice, descend(rows, names, lambda scores: (1 / (1 + np.exp(-scores)) - rights) / len(rights))


def scores(trials: Sequence[Trial], choice: Mapping[str, float], confidence: Mapping[str, float], least: float) -> str:
    outcomes = []
    for one in trials:
        features, chosen = answered(one, choice)
        is_given = bool(chosen) and (features is None or scoring.weighted(features, confidence) >= least)
        outcomes.append((one.case.answerable, is_given, is_given and answers(one.case, chosen)))
    answerable, given, right = np.array(outcomes).T
    declined, wrong = 1 - given[~answerable].mean(), (given & ~right).mean()
    return f"answered {right[answerable].mean():.3f}, declined {declined:.3f}, wrong {wrong:.3f}"


def fit(corpora: Mapping[str, tuple[Store, Sequence[Case]]]) -> dict[str, list[Trial]]:
    asked = [(store, case) for store, cases in corpora.values() for case in cases if case.answerable]
    first = fit_choice(starmap(candidates, asked), [*scoring.FIRST_WEIGHTS])
    # The margins and the rules are in logits, so the scale must stay.
    scale = scoring.FIRST_WEIGHTS["similarity"] / first["similarity"]
    scoring.FIRST_WEIGHTS.update({name: round(scale * weight, 1) for name, weight in first.items()})
    print("FIRST_WEIGHTS =", scoring.FIRST_WEIGHTS, flush=True)
    weights = fit_choice(starmap(passages, asked), [*scoring.WEIGHTS, "logit"])
    scoring.WEIGHTS.update({name: round(weights[name] / weights["logit"], 1) for name in scoring.WEIGHTS})
    print("WEIGHTS =", scoring.WEIGHTS, flush=True)
    trials = {name: [*map(partial(trial, store), cases)] for name, (store, cases) in corpora.items()}
    report(trials)
    return trials


def report(trials: Mapping[str, Sequence[Trial]]) -> None:
    choice, confidence = fit_answers([one for own in trials.values() for one in own])
    print(f"CHOICE = {choice}\nCONFIDENCE = {confidence}")
    for name, own in trials.items():
        print(f"{name}: {scores(own, choice, confidence, excerpts.MIN_CONFIDENCE)}")
        if others := [one for other in trials.keys() - {name} for one in trials[other]]:
            print(f"  fitted without it: {scores(own, *fit_answers(others), excerpts.MIN_CONFIDENCE)}")


def main(arguments: Sequence[Path]) -> None:
    with ExitStack() as stack:
        corpora: dict[str, tuple[Store, list[Case]]] = {}
        for path in arguments:
            if path.suffix == ".jsonl":
                [*corpora.values()][-1][1].extend(evaluation.read_cases(path))
            else:
                home = stack.enter_context(temporary_home())
                store = stack.enter_context(open_store(Settings(home=home, database_url=None)))
                build(store, "bench", [path])
                corpora[str(path)] = store, []
        fit(corpora)


if __name__ == "__main__":
    main([*map(Path, sys.argv[1:])])
