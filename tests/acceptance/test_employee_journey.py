"""An employee's way through the web app, in Chromium."""

import threading

from playwright.sync_api import expect

from tests.support.browser import FAULTS, served, tab
from tests.support.installation import write

DOCS = {
    "leave.md": "# Leave\n\nStaff get 20 days of paid leave a year.\n\n## Booking\n\nUse the [portal](portal.md).",
    "portal.md": "# Portal\n\nRequests must be filed in the portal by Friday.",
}


def test_from_a_question_to_its_evidence_and_back_to_the_wiki(chromium, llm_bible, fake_llm, tmp_path):
    llm_bible.build(write(tmp_path / "docs", DOCS))
    answer, released = fake_llm.step, threading.Event()
    fake_llm.step = lambda prompt: released.wait(60) and answer(prompt)
    phone = {"viewport": {"width": 360, "height": 700}, "color_scheme": "dark"}
    with served(llm_bible.client.app) as address, tab(chromium, llm_bible, address, "ada@example.com", **phone) as page:

        def go(name):
            assert page.evaluate(FAULTS) == []
            page.get_by_role("link", name=name, exact=True).first.click()
            page.wait_for_load_state()

        page.get_by_label("Your question").fill("How many days of paid leave do staff get?")
        page.keyboard.press("Enter")
        expect(page.locator("[aria-busy=true] .pending")).to_be_visible()
        released.set()
        expect(page.locator("[data-id] .prose")).to_contain_text("20 days")
        page.get_by_role("button", name="Helpful").click()
        expect(page.get_by_role("status")).to_have_text("Thank you.")
        page.get_by_text("Save to wiki").click()
        page.get_by_label("Title").fill("Days off")
        page.get_by_role("button", name="Save the page").click()
        expect(page.get_by_role("heading", level=1)).to_have_text("Days off")

        go("Source 1: Leave")
        expect(page.locator("mark")).to_have_text("Staff get 20 days of paid leave a year.")
        expect(page.locator("mark")).to_be_in_viewport()
        go("company")
        expect(page.locator(".area li").filter(has_text="20 days").get_by_role("link")).to_have_text(["Leave"])
        go("Leave")
        go("History")
        expect(page.locator(".edits")).to_contain_text("20 days")
        go("company")
        go("Recent changes")
        go("Links")

        page.keyboard.press("/")
        page.keyboard.type("When must requests be filed?\n")
        expect(page.locator(".results li").first).to_contain_text("by Friday")
        go("Corrections")
        go("Account")
        page.get_by_role("button", name="Sign out").click()
        expect(page.get_by_role("heading", name="Sign in")).to_be_visible()
    assert llm_bible.sql("SELECT helpful FROM ratings") == [{"helpful": True}]
