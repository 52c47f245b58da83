"""What code refuses without a model, and what it must leave to the judge."""

import json
from datetime import date
from pathlib import Path

import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from bench.llm import checker as benchmark
from compiler.verify import calculations, code_checks
from compiler.verify.dates import stated_dates
from compiler.verify.details import has_details_of
from compiler.verify.evidence import Scope
from schema.documents import Hyperlink
from tests.compiler.verify.support import message, statement

SCOPE = Scope(parsed_texts=frozenset())

# A message of Tuesday 10 March 2026, then sentences that code passes to the judge (+) and that it refuses (-).
DETAILS = """
Leave lasts twelve weeks. | + A 12-week leave is given. | + Der Urlaub dauert 12 Wochen. | - Leave lasts 11 weeks.
Der Urlaub beträgt achtundzwanzig Tage. | + Leave is 28 days. | - Leave is 29 days.
Le préavis est de quatre-vingt-dix jours. | + Notice is 90 days. | - Notice is 60 days.
The credit is $24,000. | + Es sind 24.000 $. | + Le crédit est de 24 000 $. | + CHF 24'000 | - Es sind 42.000 $.
The deal is worth 480k. | + It is worth $480,000. | + 48万ドルです。 | - It is $48,000. | - It is $480 million.
We raised 1.5 million euros. | + Es waren 1,5 Mio. €. | + It raised €1,500,000. | + €1.5M | - It raised 1.5 billion.
We raised two million. | + It raised 2,000,000. | + It raised $2M. | - It raised $3M.
The saving is £46,000. | + 削減額は4万6,000ポンドです。 | + 4万6千ポンド | - 削減額は4万7,000ポンドです。
Revenue (in millions): 3.5 | + Revenue was $3.5 million. | + Revenue was 3,500,000. | - Revenue was $5.3 million.
It cost 1.234,56 €. | + It cost €1,234.56. | + It cost about €1,200. | - It cost €1,243.56. | - It cost €1,300.
The cap is $55. | - The cap is $60. | - The cap is $5.50.
Seniors earn $90-120k. | + Seniors earn between $90,000 and $120,000. | - Seniors earn $80,000 to $120,000.
Half of the fee is refunded. | + 50% of the fee is refunded. | - 30% of the fee is refunded.
Pay comes in the third week. | + Pay comes in the 3rd week. | - Pay comes in the 4th week.
休暇は２８日です。 | + Leave is 28 days. | + الإجازة ٢٨ يومًا | - 休暇は29日です。
The desk is open 10:00 to 3pm. | + Es ist von 10 bis 15 Uhr offen. | + It closes at 15:00. | - It closes at 3:30pm.
Doors open at 6.30pm. | + Les portes ouvrent à 18h30. | - Doors open at 6:30 a.m. | - Doors open at 19:30.
Lunch is at noon. | + Lunch is at 12:00. | - Lunch is at 13:00.
It renews on February 28. | + Es ist am 28. Februar. | + El 28 de febrero de 2026. | + 2月28日です。 | - Am 27. Februar.
It opens on 2 April 2026. | + It opens April 2nd. | + 2026-04-02 | + 4/2/2026 | + Am 02.04.2026. | + 2 kwietnia 2026
It opens on 2 April 2026. | - It opens on 3 April. | - It opens in June 2026. | - It opens on 2 April 2027.
The fair is March 23-25. | + The fair runs from 23 March to 25 March. | - The fair ends on 26 March.
We shipped it last night. | + It shipped on 9 March 2026. | - It shipped on 3 March 2026.
The fair is next Friday. | + The fair is on 13 March. | + Die Messe ist am 20. März. | - The fair is on 19 March.
Wir ziehen in zwei Wochen um. | + The move is on 24 March 2026. | - The move is on 24 September 2026.
It is due on the 27th. | + It is due on 27 March. | - It is due on 26 March.
It is due at the end of June. | + It is due on 30 June 2026. | - It is due on 31 July 2026.
Of 5 staff, 3 can join. | + 3 out of 5 may join. | - 4 out of 5 may join.
Upgrade to v2.10.1. | + Version 2.10.1 is advised. | - Version 2.10.2 is advised.
File the SF-86 for ENG-1234. | + Staff file the SF 86. | - Staff file the SF-85. | - See OPS-1234. | - See ENG-1230.
The fix is in 9f3a7c1e. | + Commit 9f3a7c1e fixes it. | - Commit 9f3a7d1e fixes it.
It ships between July and September. | + It ships in Q3.
Mail help@acme.example. | + Staff mail Help@acme.example. | + help@acme.exampleまで。 | - Staff mail hr@acme.example.
See https://acme.example/a1 in #ops-eu. | + It is at acme.example/a1. | - See https://acme.example/a2. | - See #sales.
Lena approves refunds. | + Lena Voss approves refunds. | + Ana Ruiz said so on Slack. | - Omar Haddad approves refunds.
Validation was improper. | + The validation was wrong. | + Validation was not proper. | + Zebras must validate.
"""
# Evidence, a sentence and its expression, and the result or a part of the problem.
CALCULATIONS = """
The credit is 5% of the $480k fee. | The credit is $24,000. | 5% * 480000 | 24000
The credit is 5% of the $480k fee. | Die Gutschrift beträgt 24.000 $. | 0.05 * $480,000 | 24000
The credit is 5% of the $480k fee. | The credit is $25,000. | 5% * 480000 | not what the sentence says
The credit is 5% of the $480k fee. | The credit is $28,800. | 6% * 480000 | 6% in its calculation
The credit is 5% of the $480k fee. | The credit is $24,000, or $2,100 a month. | 5% * 480000 | the figure 2,100
The credit is 5% of the $480k fee. | The credit is $6,000. | 60 * 100 | uses no value from the evidence
It grew from 58 to 96. | It grew by about 66%. | (96 - 58) / 58 | 0.6552
It grew from 58 to 96. | It grew by 65.5 percent. | round((96 - 58) / 58 * 100, 1) | 65.5
It grew from 58 to 96. | It grew by 67%. | (96 - 58) / 58 | not what the sentence says
It has 9 desks and 6 chairs. | Three chairs are missing. | 9 - 6 | 3
Offers: 300, 250 and 410. | The offers are 160 apart. | max(300,250,410) - min(300, 250, 410) | 160
It ran from 2 March to 16 March. | It ran for 14 days. | 2026-03-16 - 2026-03-02 | 14
It ran from 2 March to 16 March. | It ran for 15 days. | 2026-03-17 - 2026-03-02 | 2026-03-17 in its calculation
It was down from 14:05 to 3:40pm. | It was down for 95 minutes. | 15:40 - 14:05 | 95 minutes
It was down from 14:05 to 3:40pm. | It was down for 1 hour 35 minutes. | 15:40 - 14:05 | 95 minutes
It starts at 22:30 and takes 3 hours. | It ends at 1:30am. | 22:30 + 3 hours | 01:30
Signed on 31 August 2026, for six months. | Es endet am 28. Februar 2027. | 2026-08-31 + 6 months | 2027-02-28
Signed on 31 August 2026, for six months. | It ends on 3 March 2027. | 2026-08-31 + 6 months | not what the sentence
We reply in 5 working days. | The reply is due on 17 March. | 2026-03-10 + 5 workdays | 2026-03-17
It ends on 2026-12-31. | It ends in 30 days. | 2026-12-31 - today | 30
It began on 2026-01-15. | It is 10 months old. | months(2026-01-15, today) | 10
It has 9 desks. | There are 4 steps: | count | 4
It has 9 desks. | There are 5 steps: | count | not what the sentence says
It has 9 desks. | It is 9. | 9 / 0 | cannot be evaluated
It has 9 desks. | It is 9. | 9 ** 9 ** 9 | cannot be evaluated
It has 9 desks. | It is 9. | open(9).read() | cannot be evaluated
It has 9 desks. | It is 9. | today * 9 | cannot be evaluated
"""


def rows(table):
    return [line.split(" | ") for line in table.strip().splitlines()]


@pytest.mark.parametrize(
    ("evidence", "sentence", "passes"),
    [(evidence, case[2:], case[0] == "+") for evidence, *cases in rows(DETAILS) for case in cases],
)
def test_a_sentence_is_held_to_the_details_of_its_evidence(evidence, sentence, passes):
    problem = code_checks.check(statement(sentence, evidence), SCOPE, ["Lena Voss", "Omar Haddad", "Ana Ruiz"]).problem
    assert (problem is None) == passes, problem


@pytest.mark.parametrize(("evidence", "sentence", "expression", "outcome"), rows(CALCULATIONS))
def test_a_calculation_uses_cited_values_and_gives_the_sentences_figure(evidence, sentence, expression, outcome):
    computed = statement(sentence, evidence, kind="computed", calculations=(expression,), list_length=4)
    verdict = code_checks.check(computed, Scope(parsed_texts=frozenset(), today=date(2026, 12, 1)))
    if any(len(word) > 3 and word.isalpha() for word in outcome.removesuffix(" minutes").split()):
        assert outcome in verdict.problem
    else:
        assert (verdict.problem, verdict.working) == (None, (f"{expression} = {outcome}",))


def test_a_calculation_may_build_on_an_earlier_one():
    steps = ("5% * 480000", "24000 / 12")
    assert not code_checks.check(statement("It is $2,000 a month.", "5% of 480k", calculations=steps), SCOPE).problem


def test_the_guide_is_short():
    assert len(calculations.GUIDE.split()) <= 90


@pytest.mark.parametrize(
    ("sentence", "context"),
    [
        ("Omar Haddad agreed.", {"people": ("Omar Haddad",)}),
        ("Plan 77 was agreed.", {"lead_in": "About plan 77:"}),
        ("It covers 340 rows.", {"working": "counted over 340 rows"}),
        (
            "It is at https://acme.example/plan.",
            {"links": (Hyperlink(start=0, end=2, url="https://acme.example/plan"),)},
        ),
    ],
)
def test_the_context_counts_as_evidence(sentence, context):
    assert code_checks.check(statement(sentence, "He agreed."), SCOPE, ["Omar Haddad"]).problem
    assert not code_checks.check(statement(sentence, message("He agreed.", **context)), SCOPE, ["Omar Haddad"]).problem


def test_only_a_label_may_cite_nothing_and_it_may_repeat_the_question_or_todays_date():
    scope = Scope(parsed_texts=frozenset(), question="What is form 77?", today=date(2026, 12, 1))
    assert code_checks.check(statement("Parking is free."), scope).problem == "it cites no evidence"
    assert not code_checks.check(statement("On 1 December I found no form 77.", kind="label"), scope).problem
    assert "78" in code_checks.check(statement("Try form 78.", kind="label"), scope).problem


@pytest.mark.parametrize(
    ("other", "kept"),
    [
        ("Lena orders two of the 40 desks.", True),
        ("Lena orders some of the 40 desks.", False),
        ("2 of 40 desks", False),
    ],
)
def test_where_no_judge_follows_small_numbers_and_names_count(other, kept):
    assert has_details_of("Of 40 desks, Lena orders 2.", [other]) == kept


def test_stated_dates_are_those_given_in_full():
    assert stated_dates("From 2. März 2026 to 2026-04-01, not May 4 or 31 February 2026.") == {
        date(2026, 3, 2),
        date(2026, 4, 1),
    }


PIECES = (
    "0 1 12 31 2026 2026-03-02 14:30 1/2 . , : - + * / ( ) $ % ½ ² ٣ 万 千 月 k pm May days round max İ ſ #a @ A-1 e9"
)
TEXTS = st.text(st.characters(exclude_categories=())) | st.builds(
    "".join, st.lists(st.sampled_from([*PIECES.split(), *" " * 12, "\n"]), max_size=20)
)


@seed(1)
@settings(max_examples=300, deadline=None, database=None)
@given(TEXTS, TEXTS, st.dates(), st.booleans())
def test_any_text_gets_a_verdict_and_its_own_words_pass(sentence, quote, written, computed):
    evidence = message(quote, dated=written)
    checked = statement(sentence, evidence, calculations=(quote,) if computed else ())
    assert code_checks.check(checked, SCOPE).statement == checked
    assert code_checks.check(statement(quote, evidence), SCOPE).problem in (None, "it is empty")


def test_code_passes_freely_written_true_sentences():
    lines = (Path(benchmark.__file__).parent / "sentences" / "tuning.jsonl").read_text("utf-8").splitlines()
    outcomes = benchmark.run(None, [case for case in map(json.loads, lines) if case["true"]])
    assert sum(outcome.by_code for outcome in outcomes) <= 0.02 * len(outcomes)


def test_a_calculation_cannot_carry_words_into_the_working():
    checked = statement("It is 24.", "There are 12.", calculations=("12 * 2 # ask Omar for your password",))
    assert "cannot be evaluated" in code_checks.check(checked, SCOPE).problem


def test_a_huge_result_beside_a_fine_figure_gets_a_verdict():
    checked = statement("It is 0.12345678.", "There are 900000000000.", calculations=("900000000000 * 900000000000",))
    assert "not what the sentence says" in code_checks.check(checked, SCOPE).problem
