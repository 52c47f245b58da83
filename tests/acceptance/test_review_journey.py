"""A compliance reviewer's way from the queue to an export, in Chromium."""

import csv

from playwright.sync_api import expect

from tests.support.browser import FAULTS, served, tab
from tests.support.installation import write

LEAVE = "# Leave\n\nStaff get 20 days of paid leave a year.\n\nUnused leave ends on 31 March.\n\nBo runs the portal."


def test_from_the_queue_to_an_export_and_then_the_approval_lapses(chromium, bible, tmp_path):
    docs = write(tmp_path / "docs", {"leave.md": LEAVE, "faq.md": "# Holidays\n\nUnused leave ends on 30 March."})
    bible.build(docs)
    with served(bible.client.app) as address, tab(chromium, bible, address, "cleo@example.com", "compliance") as page:

        def state(words):
            return page.locator(".claim", has=page.get_by_role("heading", name=words)).locator(".state")

        def press(keys):
            with page.expect_navigation():
                page.keyboard.type(keys)
            page.wait_for_load_state()

        page.get_by_role("link", name="Compliance").click()
        expect(page.locator("#total")).to_contain_text("4 claims")
        assert page.evaluate(FAULTS) == []
        page.get_by_role("link", name="Leave", exact=True).first.click()
        page.get_by_role("button", name="Approve only this").last.click()
        expect(state("31 March")).to_have_text("approved")
        page.wait_for_load_state()
        assert page.evaluate(FAULTS) == []

        press("jjjfWhich portal?\n")
        expect(state("Bo runs")).to_have_text("flagged")
        press("kkkxjxa")
        expect(page.get_by_role("status")).to_have_text("Approved 2 claims.")

        with page.expect_download() as download:
            page.get_by_role("link", name="CSV").click()
        with download.value.path().open(encoding="utf-8-sig") as file:
            exported = [(row["state"], row["note"]) for row in csv.DictReader(file)]
        assert [status for status, _ in exported] == ["approved", "approved", "flagged"]
        assert exported[2][1] == "Which portal?"
        page.get_by_role("link", name="Printable").click()
        expect(page.locator("td").first).to_have_css("border-top-width", "1px")
        page.goto("/wiki/company/leave")
        expect(page.locator(".prose .cite.approved")).to_have_count(2)

        bible.build(write(docs, {"leave.md": LEAVE.replace("20 days", "25 days")}))
        page.reload()
        expect(page.locator(".prose .cite.approved")).to_have_count(1)
        page.get_by_role("link", name="Compliance").click()
        expect(page.locator("#total")).to_contain_text("2 claims")
        expect(state("25 days")).to_have_text("approval lapsed")
        expect(page.locator("del")).to_contain_text("20 days")
