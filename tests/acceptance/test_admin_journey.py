"""An admin's first day, in a real browser, with the worker running."""

import pytest

from tests.fakes.drive.workspace import ADMIN, DOMAIN
from tests.support.browser import served, tab
from tests.support.live_sources import eventually, working

BO = f"bo@{DOMAIN}"
PAY = "Name,Salary,Bonus\nAda Lee,91000,4000\nBo Kim,78000,3000\nCy Roy,81000,2000"


@pytest.mark.long
def test_from_an_empty_installation_to_a_routed_wiki(bible, google, chromium):
    from playwright.sync_api import expect

    google.add_user(BO)
    google.set_group(f"finance@{DOMAIN}", [BO])
    books = google.add_drive("Books")
    google.share(books, f"finance@{DOMAIN}")
    google.add_doc("Closing", "The books close on the fifth working day.", books)
    google.share(google.add_file("salaries.csv", PAY.encode()), DOMAIN)
    bible = bible.using(api_urls=google.url)

    with (
        served(bible.client.app) as address,
        working(bible.store),
        tab(chromium, bible, address, ADMIN, "admin") as page,
    ):

        def follow(name):
            page.get_by_role("link", name=name).first.click()

        def press(name):
            page.get_by_role("button", name=name, exact=True).click()

        def sees(text):
            # The limit only keeps a failure from hanging.
            expect(page.get_by_role("main")).to_contain_text(text, timeout=90_000)

        follow("Admin")
        sees("0 of 4 done")
        follow("Connect Google Drive")
        key = {"name": "key.json", "mimeType": "application/json", "buffer": google.key.encode()}
        page.get_by_label("Key file").set_input_files(key)
        page.get_by_label("Act as").fill(ADMIN)
        page.get_by_label("API address").fill(google.url)
        press("Test and add")
        sees("Nothing is read until you start syncing")
        press("Test")
        sees(f"Signed in to Drive as {ADMIN}")
        press("Preview")
        sees("salaries.csv")
        press("Hide the selected files")
        press("Start syncing")
        sees("Up to date")
        sees("1 file")

        follow("Teams")
        page.get_by_label("Name").fill("finance")
        page.get_by_label(f"finance@{DOMAIN}").check()
        press("Create the team")
        follow("Route a channel or folder")
        page.get_by_label("Folder").fill("Books")
        press("Add the route")
        sees("Books goes to finance")

        follow("People")
        follow(BO)
        page.get_by_label("Role").select_option("admin")
        press("Set the role")
        sees(f"{BO} now has the role admin")

        follow("Schema")
        follow("finance")
        page.get_by_label("AGENTS.md").fill("Give amounts in euros.")
        press("Review the changes")
        sees("Estimated cost")
        press("Apply and recompile")
        sees("The schema is applied")

        eventually(lambda: bible.search("books close", BO, team="finance"))
        follow("Access")
        page.get_by_label("Person").fill(BO)
        page.get_by_label("File or message").fill(
            f"{address}/source/{bible.search('books', BO)[0]['sources'][0]['id']}"
        )
        press("Explain")
        sees(f"{BO} can read this file")
        sees(f"lists them in the group finance@{DOMAIN}")
        follow("Overview")
        expect(page.get_by_text("Set up your wiki")).to_have_count(0)
    assert bible.found("salary", BO).count("91000") == 0
