"""Ways to look at the page, for the tests of this folder."""

from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import expect

from tests.support.daemon import wait_until

PATIENCE_MS = 30_000
LEGIBILITY = Path(__file__).with_name("legibility.js").read_text()
# Phones as their browsers leave them, less the address bar.
SCREENS = {
    "1080p": (1920, 1080),
    "4K": (3840, 2160),
    "portrait": (1080, 1920),
    "tablet": (1024, 768),
    "tablet upright": (820, 1180),
    "phone": (390, 664),
    "phone on its side": (844, 340),
    "small phone": (360, 560),
    "small phone on its side": (667, 320),
}


@contextmanager
def screen(browser, size):
    """A page in a browser of its own. A script error, or anything that its policy blocks, is a failure."""
    faults = []
    with browser.new_context(viewport=dict(zip(("width", "height"), size, strict=True))) as context:
        context.set_default_timeout(PATIENCE_MS)
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
        yield page
    assert not faults


def row(page, speaker):
    return page.locator(f'.row[data-speaker="{speaker}"]')


def style(locator, name):
    return locator.evaluate("(element, name) => getComputedStyle(element)[name]", name)


def resize(page, width, height):
    page.set_viewport_size({"width": width, "height": height})
    page.wait_for_function("([w, h]) => innerWidth === w && innerHeight === h", arg=[width, height])
    page.evaluate("new Promise(requestAnimationFrame).then(() => new Promise(requestAnimationFrame))")


def unreadable(page):
    """Text that is cut, overlaps, breaks a word, or is under 13 px or 2 % of the screen's shorter side."""
    return page.evaluate(LEGIBILITY, max(13, 0.02 * min(page.viewport_size.values())))


def stop_the_clock(page, link):
    page.clock.install(time=0)
    page.clock.pause_at(3600)
    page.goto(link)
    expect(page.locator("#status")).to_have_text("Listening")


def give_name(page, speaker, name):
    speaker.click()
    page.get_by_label("Name", exact=True).fill(name)
    page.keyboard.press("Enter")


def held_commands(page):
    """The page's commands stay on the network until the test lets each go on."""
    held = []
    page.route("**/command", lambda route: held.append(route))
    return held


def wait_for(page, condition):
    wait_until(lambda: page.wait_for_timeout(1) or condition())
