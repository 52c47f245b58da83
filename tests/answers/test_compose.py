"""What stays of a model's answer when a part of it fails its check."""

from dataclasses import replace

import pytest

from answers.agent.compose import compose
from compiler.verify.evidence import Verdict
from tests.compiler.verify.support import message

EVIDENCE = {1: message("Acme is on the gold plan."), 2: message("Birch is on the free plan.")}
TABLE = "| Customer | Plan | Support |\n|---|---|---|\n| Acme | gold [1] | ✓ [1] |\n| Birch | free [2] | ✗ [2] |"


def shown(markdown, *failing, evidence=EVIDENCE, quotable=False):
    def check(statements):
        return [
            Verdict(statement=statement, problem="no" if statement.text in failing else None, quotable=quotable)
            for statement in statements
        ]

    return [[piece.text for piece in line] for line in compose(markdown, evidence, check, "").lines]


def test_a_tick_or_a_cross_is_checked_and_shown():
    assert shown(TABLE)[1:] == [["Acme", "gold", "✓"], ["Birch", "free", "✗"]]
    assert shown(TABLE, "✗")[2] == ["Birch", "free", "–"]


def test_cells_go_with_their_row_label_or_column_name():
    assert shown(TABLE, "Acme")[1:] == [["Birch", "free", "✗"]]
    assert shown(TABLE, "Plan")[1:] == [["Acme", "–", "✓"], ["Birch", "–", "✗"]]


def test_items_go_with_their_lead_in_or_parent():
    assert shown("Acme pays. [1]\n\nNever offer:\n\n- gold [1]\n- free [2]", "Never offer:") == [["Acme pays."]]
    assert shown("- Acme\n  - gold [1]\n- Birch\n  - free [2]", "Birch") == [["Acme"], ["gold"]]


def test_a_section_whose_heading_fails_does_not_join_the_one_before():
    assert shown("## Now\nGold. [1]\n## Before\nFree. [2]", "Before") == [["Now"], ["Gold."], ["…"], ["Free."]]


@pytest.mark.parametrize(
    ("items", "failing"),
    [(TABLE, "free"), (TABLE.replace(" [2]", ""), ""), ("- Acme [1]\n- Birch", ""), ("- Acme [1]\n- [2]", "")],
)
def test_a_count_falls_with_any_item_that_fails_or_cites_nothing(items, failing):
    assert ["2 customers:"] in shown(f"2 customers: {{= count}}\n\n{TABLE}")
    assert ["2 customers:"] not in shown(f"2 customers: {{= count}}\n\n{items}", failing)


def test_the_words_of_an_earlier_revision_are_marked():
    (quote,) = EVIDENCE[2].quotes
    old = replace(EVIDENCE[2], kind="sentence", quotes=(replace(quote, source=replace(quote.source, outdated=True)),))
    lines = shown("Gold. [1] Free. [2]\n{include 2}", "Free.", evidence={**EVIDENCE, 2: old}, quotable=True)
    assert lines[1:] == [["Birch is on the free plan. (outdated)"]] * 2
