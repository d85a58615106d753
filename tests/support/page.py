"""Ways to use the web page in a browser."""

from playwright.sync_api import expect

from support.servers import eventually
from support.web import QUESTION

PHONE = {"width": 360, "height": 740}


def fits(page):
    """Whether nothing makes the page, or the document open over it, scroll sideways."""
    return page.evaluate("[...document.querySelectorAll('html, dialog')].every((e) => e.scrollWidth <= innerWidth)")


def ask(page, question=QUESTION, server=""):
    page.goto(f"{server}/#/ask")
    expect(page.get_by_label("Question")).to_be_focused()
    page.keyboard.insert_text(question)
    page.keyboard.press("Enter")


def region(page, name):
    return page.get_by_role("region", name=name)


def button(page, name):
    return page.get_by_role("button", name=name)


def saved(page, question=QUESTION, **limits):
    """Ask without the form, and give the answer's address once it is there."""
    started = page.request.post("/api/answers", data={"question": question, **limits}).headers["location"]
    eventually(lambda: page.request.get(started).json()["state"] != "running")
    return started.replace("/api/", "/#/")


def altered(page, pattern, change):
    """Have the server's real replies pass through `change`, for what this small store never gives."""

    def reply(route):
        body = route.fetch().json()
        change(body)
        route.fulfill(json=body)

    page.route(pattern, reply)
