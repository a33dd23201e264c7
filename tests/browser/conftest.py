import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from chromium import Chromium

PROGRAM = Path(os.environ["NNEMU_PROGRAM"])


class Page:
    """A page that nnemu wrote, open in the browser."""

    def __init__(self, browser, folder):
        self.browser, self.folder, self.count = browser, folder, 0

    def open(self, *arguments, width=1200, at=""):
        self.count += 1
        file = self.folder / f"page-{self.count}.html"
        command = [PROGRAM, arguments[0], "--html", file, *arguments[1:]]
        ended = subprocess.run(command, capture_output=True, text=True)
        assert ended.returncode <= 1, ended.stderr
        self.browser.open(file.as_uri() + at, width)

    def text(self, selector="main"):
        return self.browser.evaluate(f"[...document.querySelectorAll('{selector}')].map(n => n.innerText).join('\\n')")

    def count_of(self, selector):
        return self.browser.evaluate(f"document.querySelectorAll('{selector}').length")

    def selection(self):
        return " ".join(self.text(".selection").split())

    def drawn(self):
        """Returns the texts on the timeline, each with its position in the window."""
        return self.browser.evaluate("""{
            const canvas = document.querySelector('.timeline');
            canvas.scrollIntoView();
            const {left, top} = canvas.getBoundingClientRect();
            canvas.texts.map(({text, x, y}) => [text, left + x, top + y]);
        }""")

    def positions_of(self, pattern):
        return [(x, y) for text, x, y in self.drawn() if re.fullmatch(pattern, text)]

    def tab_to(self, selector, text=""):
        is_there = f"document.activeElement.matches('{selector}') && document.activeElement.textContent"
        for _ in range(60):
            self.browser.press("Tab")
            if (found := self.browser.evaluate(is_there)) is not False and text in found:
                return
        pytest.fail(f"Tab does not reach {selector} {text}")

    def check(self):
        assert self.browser.errors() == []
        assert self.count_of("script") == 2
        assert self.browser.evaluate("document.documentElement.scrollWidth <= document.documentElement.clientWidth")
        assert not re.search(r"undefined|NaN|null|Infinity", self.text())


@pytest.fixture(scope="session")
def browser(tmp_path_factory):
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if program is None:
        pytest.skip("Install chromium and put it on PATH to test pages in a browser.")
    chromium = Chromium(program, tmp_path_factory.mktemp("profile"))
    yield chromium
    chromium.close()


@pytest.fixture
def page(browser, tmp_path, request):
    opened = Page(browser, tmp_path)
    yield opened
    if folder := os.environ.get("NNEMU_SCREENSHOTS"):
        Path(folder, re.sub(r"\W+", "-", request.node.name) + ".png").write_bytes(browser.screenshot())
    opened.check()
