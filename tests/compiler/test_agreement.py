import time
from datetime import date
from random import Random

import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from compiler.verify.agreement.check import EvidenceText, disagreement, stated_dates, unknown_details
from tests.support.false_sentences import corrupt

TUESDAY = date(2026, 3, 10)

# A quote, then sentences that agree with it (+) and sentences that do not (-).
FIGURES = """
Leave lasts twelve weeks. | + A 12-week leave is given. | - Leave lasts 12 days. | - Leave lasts eleven weeks.
The band tops out at $140,000. | + The top is $140k. | + The top is 140,000 dollars. | - The top is €140,000.
We raised 1.5 million euros. | + The company raised €1,500,000. | + It raised €1.5M. | - It raised 1.5 billion euros.
The fee is 18% of salary. | + The fee is 18 percent. | + The fee is eighteen per cent. | - The fee is $18.
Pay comes in the third week. | + Pay comes in the 3rd week. | - Pay comes in the second week.
Drills are held twice a year. | + Drills are held two times per year. | - Drills are held three times a year.
Drills are held twice a year. | - Drills are held once a year. | - Drills are held twice a month.
Half of the fee is refunded. | + 50% of the fee is refunded. | - A third of the fee is refunded.
The desk is open 10:00 to 15:00. | + The desk is open from 10 a.m. to 3pm. | - The desk is open from 10am to 3am.
Doors open 6-8pm. | + Doors open from 6 p.m. to 20:00. | - Doors open from 7pm to 8pm.
Lunch is at noon. | + Lunch is at 12:00. | - Lunch is at midnight.
Delivery takes 3-5 business days. | + Delivery takes three to five working days. | - It takes 3 to 5 calendar days.
Seniors earn $90-120k. | + Seniors earn between $90,000 and $120,000. | - Seniors earn $80,000 to $120,000.
Upgrade to v2.10.1 or 3.10. | + Version 2.10.1 is advised. | - Version 2.10.2 is advised. | - Use version 3.1.
File the SF-86 for WR-03. | + Staff file the SF 86 for WR-03. | - Staff file the SF-85. | - It is filed for SF-03.
The test runs for 48 hours. | + The test runs for two days. | - The test runs for 48 minutes.
The budget is $600 per year. | + The annual budget is $600. | - The monthly budget is $600.
Get two approvals. | + One of the steps is to get 2 approvals. | + First, get two approvals. | - Get one approval.
Book a week ahead. | + Staff book one week in advance. | - Staff book two weeks ahead. | - Staff book a month ahead.
We own 5 vans and lease them for 3 years. | + The lease is three years. | - The lease is 5 years. | - It owns 3 vans.
Meals are $55 and hotels are $180. | + Hotels cost $180, meals $55. | - Meals are $180 and hotels are $55.
Meals are $55 and hotels are $180. | - Hotels are $55.
The cap rose from $55 to $70. | + The cap is now $70, up from $55. | - The cap rose from $70 to $55.
Item: Lamp; Weight (kg): 4; Stock: 12 | + The lamp weighs 4 kg. | + Lamp, Stock: 12 | - Lamp, Stock: 4
Give at least 14 days of notice. | + Notice is 14 days or more. | - Give at most 14 days of notice.
Spend no more than $40. | + Staff may spend up to $40. | + Spending must not exceed $40. | - Spend more than $40.
Apply two weeks before the trip. | + Apply 2 weeks ahead of the trip. | - Apply two weeks after the trip.
Store it at -18°C. | + It is stored at -18 degrees Celsius. | - It is stored at 18°C. | - It is stored at -18°F.
Der Urlaub beträgt 28 Tage. | + Der Urlaub beträgt 28 Tage. | - Der Urlaub beträgt 29 Tage.
休暇は２８日です。 | + 休暇は28日です。 | - 休暇は29日です。
"""
DATES = """
It opens on 2 April 2026. | + It opens on April 2nd. | + It opens 2026-04-02. | + It opens on 4/2/2026.
It opens on 2 April 2026. | + It opens in April. | + It opens on Thursday, April 2. | - It opens on Friday, April 2.
It opens on 2 April 2026. | - It opens on 3 April. | - It opens in May 2026. | - It opens on 2 April 2027.
Forms are due before April 2. | + Forms are due by 2 April 2026. | - Forms are due after April 2.
We shipped it last night. | + It shipped on 9 March 2026. | - It shipped on 8 March 2026. | - It shipped last night.
The fair is this Saturday. | + The fair is on March 14. | - The fair is on March 21. | - The fair is this Saturday.
I will leave on Friday. | + Ana Ruiz leaves on 13 March 2026. | - Ana Ruiz leaves on 6 March 2026.
We move next week. | + The move is in the week of March 16. | - The move is next week.
We meet every Monday. | + The team meets on Mondays. | - The team meets every Tuesday.
Update them the next morning. | + They are updated the next morning. | + As of March 2026, they are updated.
You may join in June. | + Staff may join in June. | - Staff may join in May.
"""
NAMES = """
Anna approves refunds. | + Refunds need Anna's approval. | + Approval comes from Anna. | - Mark approves refunds.
Send claims to Lena. | + Employees must send claims to Lena. | + Reimbursement is handled by Lena. | - Ask Priya.
Lena Voss and Omar Haddad sign. | + Omar Haddad signs. | - Lena Haddad signs.
Lena owns the roadmap, and Omar runs the demos. | + Omar runs the demos. | - Omar owns the roadmap.
I wrote the importer. | + Ana Ruiz wrote the importer. | - Slack wrote the importer. | - Ana Diaz wrote the importer.
We track bugs in jira. | + Bugs are tracked in Jira. | - Bugs are tracked in Asana. | - Trello tracks the bugs.
Ask the Site Safety Officer. | + Ask the SSO. | - Ask the CFO.
Mail help@acme.example. | + Staff mail Help@acme.example. | - Staff mail hr@acme.example.
See https://acme.example/a1 in #ops-eu. | + It is at acme.example/a1. | - See https://acme.example/a2. | - See #ops.
"""
NEGATIONS = """
You can space the leave out over a year. | + The leave can be spread over a year.
Tips are not repaid. | + No, tips are never repaid. | + Tips are excluded. | - Tips are repaid.
Leave is paid and does not count as vacation. | + Leave is paid. | - Leave is not paid. | - Leave counts as vacation.
Pets are prohibited on site. | + Pets must not be on site. | - Pets are allowed on site. | - Pets are not prohibited.
We left the annex out of the trial. | + The trial does not include the annex. | - The trial includes the annex.
A note is needed only after a week. | + A note is not needed until a week has passed. | - A note is not needed.
The course is optional. | + The course is not required. | - The course is required. | - The course is not optional.
Parking is free. | + Parking comes at no cost. | - Parking is not free.
Interns are not eligible. | + Interns are ineligible. | - Interns are eligible.
The alarms have stopped. | + The alarms no longer sound. | - The alarms have not stopped.
Never travel without approval. | + Travel requires approval. | - Staff may travel without approval.
Overtime is unpaid. | + Overtime is not paid. | - Overtime is paid.
Use a branch, not the trunk. | + Staff use a branch rather than the trunk. | - Staff must not use a branch.
Role: Intern; Laptop: No | + Interns do not get a laptop. | - Interns get a laptop.
If you do not have a badge, sign the book. | + Anyone without a badge must sign. | - Anyone with a badge signs the book.
Late forms are not accepted. | + Late forms are rejected. | - Late forms are not rejected.
It does not print or scan. | + It does not print and does not scan. | - It can scan.
"""


def cases(table):
    rows = [line.split(" | ") for line in table.strip().splitlines()]
    return [(quote, case[2:], case[0] == "+") for quote, *sentences in rows for case in sentences]


@pytest.mark.parametrize(
    ("quote", "sentence", "agrees"), cases(FIGURES) + cases(DATES) + cases(NAMES) + cases(NEGATIONS)
)
def test_a_sentence_is_held_to_its_quote(quote, sentence, agrees):
    reason = disagreement(sentence, EvidenceText(quotes=[quote], context=["#general", "Ana Ruiz"], dates=[TUESDAY]))
    assert (reason is None) == agrees, reason


def test_the_reason_names_the_detail():
    assert (
        disagreement("It costs $70.", EvidenceText(quotes=["It costs $55."])) == "the figure $70 is not in the evidence"
    )


def test_a_lead_in_negates_its_items():
    grounds = EvidenceText(quotes=["Share your badge"], context=["You must not:"])
    assert disagreement("Employees must not share their badge.", grounds) is None
    assert disagreement("Employees may share their badge.", grounds)


@pytest.mark.parametrize(
    ("label", "known"),
    [("Travel Booking Rules", True), ("What Is Not Covered", True), ("Trips to Lisbon", False), ("The $90 Cap", False)],
)
def test_a_label_may_use_any_ordinary_word(label, known):
    assert (unknown_details(label, EvidenceText(quotes=["Trips to Porto are capped at $80."])) is None) == known


@pytest.mark.parametrize(
    ("text", "written", "expected"),
    [
        ("From 2 March 2026 to 2026-04-01.", None, {date(2026, 3, 2), date(2026, 4, 1)}),
        ("Due tomorrow, or on May 4.", None, set()),
        ("Due tomorrow, or on May 4.", TUESDAY, {date(2026, 3, 11), date(2026, 5, 4)}),
        ("We met on Friday.", TUESDAY, {date(2026, 3, 6)}),
        ("Every Friday in June, and 31 February.", TUESDAY, set()),
        ("Back on January 5.", date(2025, 12, 20), {date(2026, 1, 5)}),
    ],
)
def test_stated_dates(text, written, expected):
    assert stated_dates(text, written) == expected


PIECES = (
    "0 1 12 31 2026 1/2 . , : - / $ % ½ ² ٣ k pm st one a half million May Friday next ago in day not no un İ ſ #a @ A"
)
TEXTS = st.text(st.characters(exclude_categories=())) | st.builds(
    "".join, st.lists(st.sampled_from([*PIECES.split(), *" " * 20, "\n"]), max_size=30)
)


@seed(1)
@settings(max_examples=400, deadline=None, database=None)
@given(TEXTS, TEXTS, st.dates())
def test_no_text_raises(sentence, quote, written):
    grounds = EvidenceText(quotes=[quote], context=[sentence], dates=[written])
    disagreement(sentence, grounds)
    disagreement(quote, EvidenceText(quotes=[sentence, quote]))
    unknown_details(quote, grounds)
    stated_dates(sentence, written)


@pytest.mark.parametrize(
    "piece", ["9", "1,", "a.", "not a cat, ", "May 5 ", "one hundred ", "Anna ", "5 days ", "a@", " "]
)
def test_long_text_takes_no_long_time(piece):
    text = piece * (10_000 // len(piece))
    started = time.process_time()
    disagreement(text, EvidenceText(quotes=[text], dates=[TUESDAY]))
    assert time.process_time() - started < 10


def test_each_corruption_is_repeatable_and_caught():
    sentence = "Lena Voss must file the report within 30 days of 2 March 2026."
    names = ["Lena Voss", "Omar Haddad"]
    copies = corrupt(sentence, names, Random(1))
    assert copies == corrupt(sentence, names, Random(1))
    assert set(copies) == {"number", "unit", "date", "name", "negation"}
    assert all(disagreement(copy, EvidenceText(quotes=[sentence])) for copy in copies.values())
