"""Answers without a model, on the kinds of file where the nearest text is the wrong one."""

from tests.support.installation import write

STATES = ["Paid", "Open", "Disputed"]
ORDERS = "Order,Customer,Status\n" + "".join(f"WO-31-{700 + n},Shop {n % 7},{STATES[n % 3]}\n" for n in range(120))
TICKETS = "Id,Subject,State\n" + "".join(f"{4100 + n},Fault in lift {n % 4},{STATES[n % 3]}\n" for n in range(60))
POLICY = "# {0} policy\n\nThis policy covers {1}.\n\n## Owner\n\nThe owner of this policy is {2}.\n\n{3}"
REVIEW = "## Review\n\nThis policy is reviewed every {} months.\n"
REPORT = (
    "# {0} annual report 2025\n\n## Results\n\n| In thousands | 2025 | 2024 |\n|---|---|---|\n"
    "| Revenue | {1} | {2} |\n| Cost of revenue | 411 | 398 |\n| Net income | 77 | 61 |\n"
)
FILES = {
    "orders.csv": ORDERS,
    "tickets.csv": TICKETS,
    "camera.md": POLICY.format("Camera", "filming on site", "Ola Brandt", REVIEW.format(6)),
    "gifts.md": POLICY.format("Gifts", "presents from suppliers", "Pia Lund", REVIEW.format(18)),
    "visitor.md": POLICY.format("Visitor", "guests in the building", "Rui Costa", ""),
    "velmar.md": REPORT.format("Velmar", "9,120", "8,045"),
    "ostrava.md": REPORT.format("Kestrow", "5,310", "4,870"),
    "lease.md": "# Depot lease\n\n## 1. Rent\n\n1.1 Rent is due each quarter.\n\n1.2 Late rent bears interest.\n\n"
    "## 2. Ending\n\n2.1 The tenant may leave with 90 days' notice.\n\n2.2 The landlord may end the lease if:\n\n"
    "(a) the depot is sublet;\n\n(b) rent is unpaid for 60 days.\n",
    "terms.md": "# Terms\n\nThe Safety Approval Panel (SAP) signs off new machines.\n\nHarbour was renamed Lantern.\n",
    "panel.md": "# Sign-offs\n\nThe Safety Approval Panel meets on Thursdays.\n",
    "trees.md": "# Timber\n\nThe sap rises in March, when the foresters meet on Mondays.\n",
    "lantern.md": "# Launches\n\nLantern goes live on 4 May.\n",
    "canteen.md": "# Canteen\n\nThe canteen was painted last year. It opens at 07:30. Trays go on the left.\n",
    "reply.eml": "From: Una Roth <una@example.com>\nSubject: Re: Summer party\nDate: Tue, 9 Jun 2026 09:00:00 +0000\n\n"
    "The boat is booked out, so we are moving it to the Orangery.\n\n"
    "On Mon, 2 Mar 2026 at 10:00, Ivo Hale <ivo@example.com> wrote:\n> The summer party will be held on the boat.\n",
}
# What is quoted, in order. Nothing else may be.
QUOTES = {
    "What is the status of WO-31-757?": ["Order: WO-31-757; Customer: Shop 1; Status: Paid"],
    "wo31758 customer": ["Order: WO-31-758; Customer: Shop 2; Status: Open"],
    "What is the status of WO-31-75?": [],
    "What is the status of WO-31-901?": [],
    "What is the state of ticket 4131?": ["Id: 4131; Subject: Fault in lift 3; State: Open"],
    "What is the state of ticket 4191?": [],
    "What does clause 2.1 of the depot lease say?": ["2.1 The tenant may leave with 90 days' notice."],
    "What does clause 2.2(b) say?": ["(b) rent is unpaid for 60 days."],
    "What does clause 2.7 of the depot lease say?": [],
    "How often is the gifts policy reviewed?": ["This policy is reviewed every 18 months."],
    "How often is the camera policy reviewed?": ["This policy is reviewed every 6 months."],
    "How often is the visitor policy reviewed?": [],
    "When does the SAP meet?": [
        "The Safety Approval Panel meets on Thursdays.",
        "The Safety Approval Panel (SAP) signs off new machines.",
    ],
    "When does the sap rise?": ["The sap rises in March, when the foresters meet on Mondays."],
    "When does Harbour go live?": ["Lantern goes live on 4 May.", "Harbour was renamed Lantern."],
    "When does the canteen open?": ["The canteen was painted last year. It opens at 07:30."],
    "Where will the summer party be held?": [
        "The boat is booked out, so we are moving it to the Orangery.",
        "The summer party will be held on the boat.",
    ],
    "What was Kestrow's revenue in 2021?": [],
    "What was Dunmore's revenue in 2025?": [],
}
FIGURES = {"What was Kestrow's revenue in FY24?": "4,870", "Velmar revenue 2025": "9,120"}


def test_an_answer_is_about_the_id_clause_document_or_name_that_was_asked_and_stops_there(bible, tmp_path):
    bible.build(write(tmp_path / "docs", FILES))
    replies = {question: bible.ask(question) for question in [*QUOTES, *FIGURES]}
    quoted = {question: [cited["quote"] for cited in reply["citations"]] for question, reply in replies.items()}
    assert {question: quoted[question] for question in QUOTES} == QUOTES
    for question, figure in FIGURES.items():
        (row,) = quoted[question]
        assert "Revenue" in row and figure in row
    assert replies["What is the status of WO-31-901?"]["closest"]

    assert "WO-31-812" in bible.search("WO-31-812")[0]["text"]
    assert "Orangery" in bible.search("summer party held on the boat")[0]["text"]
    for nonsense in ("xqzvt brlmp", "asdfgh qwrtzp zzkx", "purple giraffe trombone"):
        assert bible.search(nonsense) == bible.ask(nonsense)["closest"] == []
    # A short section comes with the ones around it, once.
    texts = [result["text"] for result in bible.search("Who owns the gifts policy?")]
    assert texts[0].count("\n") == 5 and "Pia Lund.\nReview\nThis policy is reviewed every 18 months." in texts[0]
    assert not any("18 months" in text for text in texts[1:])
