"""The `query_table` tool, and how it reads cells."""

from decimal import Decimal

import pytest

from answers.retrieve.tables.columns import Column
from schema.errors import UsageError
from schema.settings import Settings
from store.db.database import open_store
from tests.support.installation import Installation, write
from tests.support.research import Researcher, entries, texts

FILES = {
    "bugs.csv": """Id,Customer,Status,Opened,Closed,Cost,Discount
B-1,C1,open,2026-01-05,,"$1,200.50",10%
B-2,C1,Open,2026-02-10,,$300,5%
B-3,C2,closed,2026-02-11,2026-02-14,TBD,0%
B-4,C2,open,2026-03-01,,($50),20%
B-5,C9,closed,2026-03-02,2026-03-09,,0%
""",
    "customers.csv": "Key,Name,Status\nC1,Acme,gold\nC2,Bolt,silver\nC3,Cogs,gold",
    "costs.csv": "Costs (in thousands)\nLine,2025\nStaff:\nPay,$90\nRefunds,$(5)\nOffice:\nRent,$30",
    "many.csv": "Item,Price\n" + "".join(f"Nut {n},{n}\n" for n in range(1, 101)),
    "report.md": "# Report\n\n## Sales\n\n| Shop | Sum |\n|-|-|\n| A | $5 |\n| B | €7 |\n| C | $1 |\n\n"
    "## Staff\n\n| Shop | Heads |\n|-|-|\n| A | 4 |\n| B | 6 |\n| All | 10 |",
}


@pytest.fixture(scope="module")
def eve(new_database, tmp_path_factory):
    with open_store(Settings(home=tmp_path_factory.mktemp("home"), database_url=new_database())) as store:
        bible = Installation(store)
        bible.build(write(tmp_path_factory.mktemp("docs"), FILES))
        yield Researcher(bible)


def figure(eve, table, function, column, **more):
    return entries(eve.call("query_table", table=table, compute=[{"function": function, "column": column}], **more))[0]


@pytest.mark.parametrize(
    ("column", "op", "value", "found"),
    [
        ("status", "=", "OPEN", "124"),
        ("Status", "!=", "open", "35"),
        ("Id", "in", ["B-1", "B-5"], "15"),
        ("Status", "contains", "los", "35"),
        ("Closed", "=", "", "124"),
        ("Cost", ">=", 300, "12"),
        ("Cost", "<", "$0", "4"),
        ("Cost", "=", "1200.5", "1"),
        ("Discount", ">", "5%", "14"),
        ("Opened", "=", "2026-02", "23"),
        ("Opened", "<=", "2026-02", "123"),
        ("Opened", ">", "10 February 2026", "345"),
        ("Closed - Opened", ">", 5, "5"),
    ],
)
def test_filters(eve, column, op, value, found):
    total, *rows = texts(
        eve.call("query_table", table="bugs.csv", where=[{"column": column, "op": op, "value": value}])
    )
    assert "".join(row[len("Id: B-")] for row in rows) == found and total.endswith(f"rows: {len(found)}")


@pytest.mark.parametrize(
    ("function", "column", "value"),
    [
        ("sum", "Cost", "$1,450.50"),
        ("avg", "Discount", "7%"),
        ("avg", "Closed - Opened", "5 days"),
        ("sum", "Cost * Discount", "$125.05"),
        ("min", "Cost", "($50)"),
        ("max", "Opened", "2026-03-02"),
        ("count", "Closed", "2"),
        ("distinct", "Status", "2"),
    ],
)
def test_figures(eve, function, column, value):
    assert figure(eve, "bugs.csv", function, column).text.endswith(f": {value}")


def test_a_figure_says_what_it_covered_and_what_could_mislead(eve):
    cost = figure(eve, "bugs.csv", "sum", "Cost", where=[{"column": "Customer", "op": "!=", "value": "C1"}])
    assert cost.working == (
        "3 of 5 rows of bugs.csv, where Customer != C1. Left out, as Cost is not a number: 1 row (“TBD”). "
        "Left out, with an empty Cost: 1 row."
    )
    assert [quote.quote[:7] for quote in cost.quotes] == ["Id: B-4"]
    many = figure(eve, "many.csv", "sum", "Price")
    assert many.text.endswith("5,050") and len(many.quotes) == 5 and "The first 5 are cited" in many.working
    assert figure(eve, "report.md#1", "sum", "Sum").text.endswith("$6 and €7")
    assert "If it is a total" in figure(eve, "report.md#2", "sum", "Heads").working


def test_a_join_is_grouped_and_ranked(eve):
    join = {"table": "customers.csv", "on": "Customer", "to": "Key"}
    result = eve.call(
        "query_table", table="bugs.csv", join=join, group_by=["Name"], where=[{"column": "Status", "value": "open"}]
    )
    total, first, second = entries(result)
    assert (first.text, second.text) == ("Name = Acme: number of rows: 2", "Name = Bolt: number of rows: 1")
    assert "Rank 1 of 2" in first.working and "no match in the join: 1 row" in total.working
    assert {quote.source.path for quote in first.quotes} == {"bugs.csv", "customers.csv"}
    tiers = eve.call("query_table", table="bugs.csv", join=join, group_by=["customers.Status"], limit=1)
    assert "tied with 1 other" in entries(tiers)[1].working and tiers.notes == ["`limit` left out 1 group."]
    join = {"table": "bugs.csv", "on": "Key", "to": "Customer", "unmatched": True}
    assert texts(eve.call("query_table", table="customers.csv", join=join))[1:] == ["Key: C3; Name: Cogs; Status: gold"]


def test_sorting(eve):
    assert texts(eve.call("query_table", table="many.csv", sort="price", limit=1))[1:] == ["Item: Nut 100; Price: 100"]
    months = eve.call("query_table", table="bugs.csv", group_by=["Opened:month"], sort="Opened", descending=False)
    assert [text.partition(":")[0][-7:] for text in texts(months)[1:]] == ["2026-01", "2026-02", "2026-03"]


@pytest.mark.parametrize(
    ("arguments", "told"),
    [
        ({"table": "bugs.csv", "group_by": ["Id; DROP TABLE items"]}, "The columns are: Id, Customer, Status"),
        ({"table": "bugs.csv", "where": [{"column": "Status", "value": "new"}]}, "Its values are: “open”, “closed”"),
        ({"table": "bugs.csv", "compute": [{"function": "sum", "column": "Id"}]}, "Id does not hold numbers"),
        ({"table": "bugs.csv", "compute": [{"function": "sum"}]}, "needs a column"),
        ({"table": "bugs.csv", "where": [{"column": "Opened", "op": ">", "value": "soon"}]}, "as YYYY-MM-DD"),
        ({"table": "bugs.csv", "join": {"table": "customers.csv", "on": "Status"}}, "No keys match"),
        ({"table": "report.md#1", "where": [{"column": "Sum", "op": ">", "value": 2}]}, "units of Sum: $, €"),
        ({"table": "report.md"}, "report.md#2 has 3 rows of Shop, Heads"),
    ],
)
def test_a_query_that_does_not_fit_is_told_what_the_table_has(eve, arguments, told):
    result = eve.call("query_table", **arguments)
    assert told in " ".join([*result.notes, *(entry.working for entry in entries(result))]) and result.parsed_texts


def test_a_query_stops_at_its_time_limit(eve, monkeypatch):
    monkeypatch.setattr("answers.tools.query_table.TIMEOUT_SECONDS", -1)
    with pytest.raises(UsageError, match="Ask for less"):
        eve.call("query_table", table="many.csv")


@pytest.mark.parametrize(
    ("cells", "read"),
    [
        (["1,200", "3.5"], ["1200", "3.5"]),
        (["1.200", "3,50 €"], ["1200", "3.5"]),
        (["1 200", "1'300", "12,34,567"], ["1200", "1300", "1234567"]),
        (["$1.2M", "£3k", "5m", "-$4", "$-4", "USD 7"], ["1200000", "3000", "5", "-4", "-4", "7"]),
        (["12", "13", "14", "1-2", "n/a", "1,2,3"], ["12", "13", "14", None, None, None]),
    ],
)
def test_amounts(cells, read):
    column = Column(name="", cells=cells)
    assert [*map(column.ordered, cells)] == [number and Decimal(number) for number in read]


@pytest.mark.parametrize(
    ("cells", "first"),
    [
        (["03/04/2026", "25/04/2026"], "2026-04-03"),
        (["03/04/2026", "04/25/2026"], "2026-03-04"),
        (["03.04.2026"], "2026-04-03"),
        (["Apr 3, 2026"], "2026-04-03"),
        (["2026-04-03 09:30"], "2026-04-03"),
        (["03/04/2026", "05/06/2026"], None),
        (["2026-02-30"], None),
    ],
)
def test_dates_are_never_guessed(cells, first):
    assert Column(name="", cells=cells).dates[cells[0]] == first


def test_a_section_is_a_column(eve):
    where = [{"column": "Section", "value": "Staff"}]
    assert "$85" in figure(eve, "costs.csv", "sum", "2025", where=where).text
