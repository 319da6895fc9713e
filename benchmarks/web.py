"""How long the web app takes to answer a control and a reading, alone and while models are being fitted.

Needs the dev extra and chromium on PATH. Each time runs from the event to the browser's next frame after the change.
"""

import tempfile
import time
from pathlib import Path

import numpy as np
from browsing import web_app
from playwright.sync_api import Page

from pavekit.radar.live import PassFollower
from pavekit.radar.simulate.roller import Pattern
from pavekit.radar.simulate.shift import simulate_shift
from pavekit.web.folder import Work, WorkFolder
from pavekit.web.tasks.predict import Choices, fit_table, start_table
from pavekit.web.tasks.roll import new_job

TABLE = Path(__file__).resolve().parents[2] / "shared/data/tidy/uci-concrete.csv"
REPEATS, RADAR_PARTS = 40, 120
WATCH = """(selector) => {
    window.shownAt = [];
    let before = document.querySelector(selector).textContent;
    document.addEventListener("keydown", () => (window.pressedAt = Date.now()), true);
    new MutationObserver(() => {
        const now = document.querySelector(selector).textContent;
        if (now !== before) requestAnimationFrame(() => window.shownAt.push(Date.now()));
        before = now;
    }).observe(document.querySelector(selector), { subtree: true, characterData: true, childList: true });
}"""


def watch(page: Page, url: str, ready: str, selector: str) -> None:
    page.goto(url)
    page.get_by_text(ready).first.wait_for()
    page.wait_for_timeout(1000)
    page.evaluate(WATCH, selector)


def shown_at(page: Page) -> float:
    page.wait_for_function("() => window.shownAt.length", polling=50)
    return page.evaluate("() => window.shownAt.splice(0)[0]")


def slider(page: Page, url: str, model: Work) -> list[float]:
    watch(page, url + model.url, "90% interval for one", ".outlook")
    page.get_by_role("slider", name="cement").focus()
    times = []
    for k in range(REPEATS):
        page.evaluate("() => window.shownAt.splice(0)")
        page.keyboard.press("PageUp" if k % 10 < 5 else "PageDown")
        times.append(shown_at(page) - page.evaluate("() => window.pressedAt"))
        page.wait_for_timeout(100)
    return times


def keypad(page: Page, url: str, job: Work) -> list[float]:
    watch(page, f"{url}/cab/{job.name}", "READY", ".sign .where")
    times = []
    for k in range(REPEATS):
        if k and k % 8 == 0:
            page.get_by_role("button", name="Next segment").click()
        page.keyboard.type(f"{94 - 5 * 0.6 ** (k % 8) + 0.1 * (k % 3):.1f}")
        page.wait_for_timeout(100)
        page.evaluate("() => window.shownAt.splice(0)")
        page.keyboard.press("Enter")
        times.append(shown_at(page) - page.evaluate("() => window.pressedAt"))
    return times


def radar(page: Page, url: str, job: Work) -> list[float]:
    """From the write that finishes a pass. The first pass, which compiles and calibrates, is left out."""
    files = simulate_shift(job.path, pattern=Pattern(1, 1, passes=5))
    contents = {path: path.read_bytes() for path in (files.survey, files.positions)}

    def write(part: int) -> None:
        for path, content in contents.items():
            with path.open("ab" if part else "wb") as stream:
                stream.write(content[len(content) * part // RADAR_PARTS : len(content) * (part + 1) // RADAR_PARTS])

    follower = PassFollower(files.survey, files.job)
    finishing = [part for part in range(RADAR_PARTS) if write(part) or follower.poll()]
    write(0)
    job.settings.update({"radar": files.survey.name, "following": True})
    watch(page, f"{url}/cab/{job.name}", "NO READINGS", ".map")
    times = []
    for part in range(1, RADAR_PARTS):
        page.evaluate("() => window.shownAt.splice(0)")
        write(part)
        written = 1000 * time.time()
        if part in finishing:
            times.append(shown_at(page) - written)
        page.wait_for_timeout(130)
    return times[1:]


def main(place: Path) -> None:
    folder = WorkFolder.opened(place)
    table = start_table(folder, "predict", folder.copy_in(TABLE, TABLE.name))
    model = fit_table(table, Choices(file=TABLE.name, targets=["compressive_mpa"]), progress=lambda *news: None)
    with web_app(place) as (page, url):

        def methods(button: str) -> None:
            """Cancel is there to press only if the fits have run all along."""
            page.goto(f"{url}{model.url}/methods")
            page.wait_for_function("() => window.did_handshake")
            page.get_by_role("button", name=button).click()
            page.wait_for_timeout(2000)

        print("| event | meanwhile | times | median (ms) | 90th percentile (ms) |\n|---|---|---|---|---|")
        for state in ("nothing", "fitting"):
            for name, measure, work in (
                ("slider", slider, model),
                ("keypad reading", keypad, new_job(folder, f"keypad-{state}")),
                ("radar pass", radar, folder.create("roll", f"radar-{state}")),
            ):
                if state == "fitting":
                    methods("Compare the methods")
                times = measure(page, url, work)
                if state == "fitting":
                    methods("Cancel")
                median, high = np.percentile(times, [50, 90])
                print(f"| {name} | {state} | {len(times)} | {median:.0f} | {high:.0f} |", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as temporary:
        main(Path(temporary))
