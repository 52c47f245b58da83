import pytest

from connectors import sensitive
from connectors.parsers import formats, media


def signs(name, text):
    return sensitive.signs(name, formats.parse(media.media_type(name), text.encode()))


@pytest.mark.parametrize(
    ("name", "text", "sign"),
    [
        ("staff.csv", "Name,Base pay\nAda,91000\nBo,78000", "pay"),
        ("offer.md", "Your salary will be $120,000 a year.", "pay"),
        ("Salaries 2026.txt", "Ada 91,000", "pay"),
        ("notes.md", "Bo was diagnosed with asthma.", "health"),
        ("trip.csv", "Name,Medication\nAda,insulin\nBo,none", "health"),
        ("form.txt", "Her number is 219-09-9999.", "identity numbers"),
        ("form.txt", "Passport number: X1234567", "identity numbers"),
        ("people.csv", "Name,Date of birth\nAda,1990-02-03\nBo,1985-11-30", "identity numbers"),
        ("bank.txt", "Pay GB82 WEST 1234 5698 7654 32 by Friday.", "identity numbers"),
        ("card.txt", "Use 4111 1111 1111 1111.", "identity numbers"),
    ],
)
def test_a_sign_is_found(name, text, sign):
    assert signs(name, text) == [sign]


@pytest.mark.parametrize(
    "text",
    [
        "Salary reviews happen every March, since 2019.",
        "The meal allowance is $55, and the offsite costs $12,000.",
        "Sick leave needs no medical note for the first 3 days.",
        "Bring your passport, and give your date of birth at the desk.",
        "Order 4111 1111 1111 1112 and part GB00 WEST 1234 5698 7654 32 ship on 2026-03-01. Call 415-555-0100.",
    ],
)
def test_talk_of_such_things_is_no_sign(text):
    assert signs("policy.md", text) == []
