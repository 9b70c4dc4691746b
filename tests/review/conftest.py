import shutil
from contextlib import ExitStack

import cv2
import numpy as np
import pytest
from fastapi.testclient import TestClient
from playwright.sync_api import expect, sync_playwright

import thermalens
from benchmarks.review import serving
from tests.planting import write_card
from thermalens.imaging.geometry import resizing
from thermalens.review.server import create_app


@pytest.fixture(scope="session")
def inspected(tmp_path_factory):
    """Two walls at 18 °C. The first has spots F1 and F3; the second has F2, and a photo half of grass."""
    root = tmp_path_factory.mktemp("survey")
    rng = np.random.default_rng(0)
    photo = np.where(np.arange(320)[:, None] < 200, (120, 120, 125), (60, 140, 50)) + rng.normal(
        0, 6, (240, 320, 3)
    )
    photo = cv2.blur(photo.clip(0, 255).astype(np.uint8), (2, 2))
    spots = [(40, 40, 9, 14), (120, 80, 8, 2)], [(60, 60, 10, 6)]
    write_card(root / "card", *spots, photo=photo, homography=resizing((160, 120), (320, 240)))
    write_card(root / "card", spots[0])
    thermalens.inspect(root / "card", root / "out", workers=0)
    return root


@pytest.fixture
def folder(inspected, tmp_path):
    """A result folder of this test's own, with its card beside it."""
    return shutil.copytree(inspected, tmp_path / "survey") / "out"


class Client(TestClient):
    """What the page does, without a page."""

    def __init__(self, folder):
        super().__init__(create_app(folder, workers=0), base_url="http://127.0.0.1:8000")

    def act(self, do, **fields):
        response = self.post("/api/actions", json={"do": do, **fields})
        assert response.status_code == 200, response.text
        return response.json()["undo"]

    def findings(self):
        return {row["id"]: row for row in self.get("/api/overview").json()["findings"]}


@pytest.fixture
def connect():
    return Client


@pytest.fixture
def client(folder):
    return Client(folder)


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("there is no chromium on the PATH")
    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=chromium) as opened:
        yield opened


@pytest.fixture
def open_page(browser):
    """Opens an address in a new tab. A script error fails the test, as does a request to elsewhere."""
    faults = []
    with browser.new_context(viewport={"width": 1100, "height": 640}) as context:
        context.set_default_timeout(60_000)
        context.on("weberror", lambda fault: faults.append(fault.error.stack))
        context.on(
            "request",
            lambda r: r.url.startswith(("http://127.0.0.1", "blob:", "file:")) or faults.append(r.url),
        )

        def opened(address):
            page = context.new_page()
            page.goto(address)
            return page

        yield opened
    assert faults == []


@pytest.fixture
def page(folder, open_page):
    with ExitStack() as stack:
        opened = stack.enter_context(open_page(stack.enter_context(serving(folder))))
        expect(opened.locator("#viewer")).to_have_attribute("data-shown", "F1")
        yield opened
