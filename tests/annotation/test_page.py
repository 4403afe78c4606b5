import json
import os
import re
import shutil
import subprocess
import sys
from contextlib import contextmanager

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect, sync_playwright

import perturbmax as pm
from perturbmax.annotation._answers import Answers
from perturbmax.annotation._server import MAX_REQUEST_BYTES, create_app
from perturbmax.annotation._store import painted

NAME = "<img src=x onerror=alert(1)> é.png"
TRUTH = np.hypot(*(np.indices((600, 800)) - np.array([300, 400])[:, None, None])) < 150
STROKE = {"label": "object", "radius": 3, "points": [[400, 300]]}


@pytest.fixture
def photograph(tmp_path):
    """Above the preview's size, so both answers are used."""
    noise = np.random.default_rng(0).integers(25, size=(600, 800, 3))
    Image.fromarray((np.where(TRUTH[..., None], [220, 180, 40], [40, 110, 60]) + noise).astype(np.uint8)).save(
        tmp_path / NAME
    )
    return tmp_path / NAME


@contextmanager
def server(photograph):
    words = [sys.executable, "-m", "perturbmax", "annotate", photograph, "--out", photograph.parent / "out"]
    with subprocess.Popen(words, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield re.search(r"http://127\.0\.0\.1:\d+/", process.stdout.readline())[0]
        finally:
            process.kill()


@pytest.fixture
def page():
    browser = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if not browser and not os.environ.get("CI"):
        pytest.skip("no Chromium on PATH")
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=browser).new_page(viewport={"width": 1100, "height": 640})
        errors = []
        page.on("pageerror", lambda error: errors.append(error))
        yield page
        assert not errors


def drag(page, start, end):
    page.mouse.move(*start)
    page.mouse.down()
    page.mouse.move(*end, steps=5)
    page.mouse.up()


def test_paint_undo_reload_and_export(page, photograph):
    def wait_for(text):
        expect(page.locator("#status")).to_have_text(text, timeout=120_000)

    with server(photograph) as url:
        page.goto(url)
        expect(page.locator("#name")).to_have_text(NAME)
        page.keyboard.press("+")
        drag(page, (640, 320), (700, 330))
        wait_for("1 strokes saved. Paint both the object and the background.")
        page.keyboard.press("0")
        page.keyboard.press("b")
        drag(page, (330, 80), (1000, 80))
        drag(page, (670, 250), (680, 400))
        wait_for("3 strokes saved. Up to date.")
        page.keyboard.press("Control+z")
        wait_for("2 strokes saved. Up to date.")
    with server(photograph) as url:  # the first was killed
        page.goto(url)
        wait_for("2 strokes saved. Up to date.")
        before = page.screenshot()
        page.keyboard.press("n")
        assert page.screenshot() != before
        files = []
        for key in "ej":
            with page.expect_download() as download:
                page.keyboard.press(key)
            files.append(download.value.path())
    mask = np.asarray(Image.open(files[0])) > 0
    assert (mask == TRUTH).mean() > 0.998
    (annotation,) = json.loads(files[1].read_text())["annotations"]
    counts = annotation["segmentation"]["counts"]
    np.testing.assert_array_equal(np.repeat(np.arange(len(counts)) % 2, counts).reshape(800, 600).T, mask)
    assert annotation["area"] == mask.sum()
    left, top, right, bottom = Image.open(files[0]).getbbox()
    assert annotation["bbox"] == [left, top, right - left, bottom - top]
    for name, download in zip(("mask.png", "coco.json"), files, strict=True):
        assert (photograph.parent / "out" / name).read_bytes() == download.read_bytes()


def test_the_server_answers_only_its_own_page(photograph, tmp_path):
    client, own = create_app(photograph, tmp_path / "out", 8123).test_client(), {"Host": "127.0.0.1:8123"}
    assert client.post("/api/strokes", json=STROKE, headers=own).status_code == 200
    saved = (tmp_path / "out/annotation.json").read_bytes()
    for headers in (
        {"Host": "other.example:8123"},
        own | {"Origin": "http://other.example"},
        own | {"Sec-Fetch-Site": "cross-site"},
    ):
        assert client.post("/api/undo", json={}, headers=headers).status_code == 403
        assert client.get("/api/image", headers=headers).status_code == 403
    assert "frame-ancestors 'none'" in client.get("/api/state", headers=own).headers["Content-Security-Policy"]
    assert client.post("/api/undo", data="{}", headers=own).status_code == 415
    assert client.get("/static/../_server.py", headers=own).status_code == 404
    assert client.post("/api/strokes", json={"pad": "x" * MAX_REQUEST_BYTES}, headers=own).status_code == 413
    for change in ({"label": "sky"}, {"radius": 1e9}, {"points": []}, {"points": [[1, float("nan")]]}):
        assert client.post("/api/strokes", json=STROKE | change, headers=own).status_code == 400
    assert "no mask yet" in client.get("/export/mask.png", headers=own).json["error"]
    assert (tmp_path / "out/annotation.json").read_bytes() == saved
    Image.new("RGB", (5, 5)).save(tmp_path / "other.png")
    with pytest.raises(pm.InvalidInputError, match="another image"):
        create_app(tmp_path / "other.png", tmp_path / "out", 8123)


def test_a_stroke_shrinks_with_the_preview():
    dot = painted([{"label": "object", "radius": 20, "points": [[60, 40]]}], (50, 50), 0.5).foreground
    distances = np.hypot(*(np.indices((50, 50)) - np.array([20, 30])[:, None, None]))
    assert dot[distances <= 9.5].all()
    assert not dot[distances >= 11].any()


def test_answers_follow_the_strokes_in_pixels_of_the_full_size(monkeypatch):
    monkeypatch.setattr("perturbmax.annotation._answers.PREVIEW_PIXELS", 40 * 30)
    image = np.full((120, 160, 3), 40, np.uint8)
    image[70:110, 110:150] = 220
    strokes = [STROKE | {"points": [[130, 90]]}, STROKE | {"label": "background", "points": [[5, 5], [5, 115]]}]
    answers = Answers(image)
    suggestion = answers.layers(strokes)["suggestion"]
    assert (suggestion["x"], suggestion["y"]) == pytest.approx((130, 90), abs=30)
    assert answers.mask(strokes)[75, 115]
    assert not answers.mask([*strokes, STROKE | {"label": "background", "points": [[115, 75]]}])[75, 115]
