"""Serves an installation on loopback, for a real browser or client."""

import socket
import threading
from contextlib import contextmanager

import uvicorn
from playwright.sync_api import expect

from store.people import tokens

# Controls with no name, images with no text, a missing or second title, and a page wider than the screen.
FAULTS = """() => [
    ...[...document.querySelectorAll("input:not([type=hidden]), select, textarea")]
        .filter(e => !e.labels.length && !e.ariaLabel),
    ...[...document.querySelectorAll("a, button")].filter(e => !e.textContent.trim() && !e.ariaLabel),
    ...document.querySelectorAll("img:not([alt])"),
].map(e => e.outerHTML).concat(
    document.querySelectorAll("h1").length === 1 ? [] : "h1",
    document.documentElement.scrollWidth > innerWidth ? "wide" : [])"""
expect.set_options(timeout=30_000)


@contextmanager
def served(app, listener=None):
    """Gives the address."""
    server = uvicorn.Server(uvicorn.Config(app, log_level="warning", ws="none", timeout_graceful_shutdown=1))
    with listener or socket.create_server(("127.0.0.1", 0)) as bound:
        thread = threading.Thread(target=server.run, args=([bound],))
        thread.start()
        try:
            yield f"http://127.0.0.1:{bound.getsockname()[1]}"
        finally:
            server.should_exit = True
            thread.join()


@contextmanager
def tab(chromium, bible, address, email, role=None, **options):
    """A signed-in tab. On leaving, it fails for any script error, refusal by the CSP, or request to another site."""
    with bible.store.writing() as db:
        link = tokens.create(db, "test", email, role, kind="link")
    faults = []
    with chromium.new_context(base_url=address, **options) as context:
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(error.message))
        page.on("console", lambda said: "Content Security Policy" in said.text and faults.append(said.text))
        page.on("request", lambda request: request.url.startswith(address) or faults.append(request.url))
        page.goto(f"/login/link/{link}")
        page.get_by_role("button", name="Continue").click()
        page.wait_for_url(lambda url: "/login" not in url)
        yield page
    assert faults == []
