"""The page, used with a mouse and a keyboard in headless Chromium."""

import os
import shutil

import pytest

from tests.cli.picture.models import AWKWARD_NAMES, awkward, branching, chain, drawn, layered, unruly
from tests.cli.running import BROKEN, DECODER, READER

playwright = pytest.importorskip("playwright.sync_api")
CHROMIUM = shutil.which("chromium")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="needs Chromium")

QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


@pytest.fixture(scope="module")
def tab():
    is_root = hasattr(os, "geteuid") and os.geteuid() == 0
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=CHROMIUM, args=QUIET, chromium_sandbox=not is_root)
        yield browser.new_page(offline=True)
        browser.close()


@pytest.fixture
def visit(tab, tmp_path):
    """Opens a model's page. Afterwards, nothing else was requested and nothing was logged or thrown."""
    target, events = tmp_path / "out.html", []
    listeners = {"request": lambda request: events.append(request.url)}
    listeners |= dict.fromkeys(["pageerror", "console"], lambda event: events.append(str(event)))
    for name, listener in listeners.items():
        tab.on(name, listener)

    def visit(model, *options, status=0):
        tab.goto(drawn(model, target, *options, status=status).as_uri())
        return tab

    yield visit
    for name, listener in listeners.items():
        tab.remove_listener(name, listener)
    assert events == [target.as_uri()]


def names(page, selector=".box"):
    return page.locator(f"{selector} > title").all_text_contents()


def box(page, name):
    return page.locator(".box").nth(names(page).index(name))


def find(page, words):
    page.fill("#search", words)
    page.press("#search", "Enter")


def is_in_sight(page, selector):
    inner, outer = page.locator(selector).bounding_box(), page.locator("#canvas").bounding_box()
    return all(
        outer[start] <= inner[start] and inner[start] + inner[size] <= outer[start] + outer[size]
        for start, size in [("x", "width"), ("y", "height")]
    )


def test_a_requirement_leads_to_its_node(visit):
    page = visit(READER)
    page.click(".row:has-text('w <= 512')")
    assert names(page, ".box.selected") == ["encoded"]


def test_unchecked_nodes_are_listed_by_reason(visit, tmp_path):
    page = visit(unruly(tmp_path))
    page.click(".row:has-text('it has no rule')")
    assert names(page, ".box.selected") == ["first"]


def test_shapes_errors_and_details(visit):
    page = visit(BROKEN, status=1)
    assert "float32[batch, h, w, 1]" in page.locator(".link text").all_text_contents()
    assert box(page, "image").bounding_box()["y"] < box(page, "conv").bounding_box()["y"]
    assert names(page, ".box.error") == ["letters"]
    page.click(".finding.error")
    assert names(page, ".box.selected") == ["letters"]
    assert "32 is axis 0 of alphabet:0" in page.inner_text("#details")
    box(page, "conv").click()
    assert "padding = SAME" in page.inner_text("#details")
    page.click(".row:has-text('kernel:0')")
    assert page.inner_text("#details h1") == "Const"
    assert names(page, ".box.selected") == ["conv"]


def test_lost_knowledge(visit):
    page = visit(DECODER)
    assert page.locator(".link.open text").all_text_contents() == ["int64[3, NonZero_found_1]"]
    page.click(".box.loss")
    assert "To get it back" in page.inner_text("#details")


def test_dead_nodes_are_dimmed(visit, tmp_path):
    page = visit(unruly(tmp_path))
    assert names(page, ".box.dead") == ["never"]
    assert float(box(page, "never").evaluate("box => getComputedStyle(box).opacity")) < 0.5
    assert page.locator(".link.control").count() == 1


def test_pan_and_zoom(visit):
    page = visit(READER)
    where = box(page, "conv").bounding_box
    start = where()
    page.mouse.move(start["x"] + 9, start["y"] + 9)
    page.mouse.down()
    page.mouse.move(start["x"] + 109, start["y"] + 59)
    page.mouse.up()
    assert (where()["x"], where()["y"]) == pytest.approx((start["x"] + 100, start["y"] + 50), abs=1)
    assert not names(page, ".box.selected")
    page.click("#zoom-in")
    assert where()["width"] == pytest.approx(start["width"] * 1.25, abs=1)
    page.keyboard.press("0")
    assert where() == pytest.approx(start, abs=1)


def test_scopes_unfold_and_fold(visit, tmp_path):
    page = visit(layered(tmp_path), status=1)
    assert is_in_sight(page, ".box.error")
    page.click("#fit")
    before = names(page)
    box(page, "layer2").dblclick()
    assert set(names(page)) ^ set(before) == {"layer2", *(f"layer2/relu{step}" for step in range(20))}
    page.click("text='Fold'")
    assert names(page) == before
    page.click("text='Show alone'")
    assert names(page, ".box.outside") == ["layer1", "layer3"]
    page.click("#trail button >> nth=0")
    assert names(page) == before


def test_any_of_ten_thousand_nodes_is_a_search_away(visit, tmp_path):
    page = visit(chain(tmp_path, [f"n{n}" for n in range(10_000)]))
    assert 1 < len(names(page)) <= 80
    for name in ["n77", "n9999"]:
        find(page, name)
        assert names(page, ".box.selected") == [name]
        assert is_in_sight(page, ".box.selected")
        assert len(names(page)) <= 110
    page.click("text='Show neighbours'")
    assert names(page) == ["n9996", "n9997", "n9998", "n9999"]
    find(page, "nothing like it")
    assert page.inner_text("#matches") == "0 nodes found"


def test_around(visit):
    page = visit(READER, "--around", "conv", "--radius", 1)
    assert names(page) == ["image", "conv", "columns"]
    assert names(page, ".box.selected") == ["conv"]


def test_bodies(visit, tmp_path):
    page = visit(branching(tmp_path), status=1)
    page.dblclick(".box.error")
    assert page.inner_text("#trail button >> nth=-1") == "if > else_branch"
    assert names(page, ".box.error") == ["sum"]
    assert "float32[n, 4]" in page.locator(".link text").all_text_contents()
    find(page, "then_branch sum")
    assert names(page, ".box.selected") == ["sum"]
    assert not names(page, ".box.error")


def test_names_stay_text(visit, tmp_path):
    page = visit(awkward(tmp_path))
    assert page.title() == '<b>"&\\udcff.onnx'
    assert names(page) == ["x", *AWKWARD_NAMES.values()]
    for shown in AWKWARD_NAMES.values():
        find(page, shown)
        assert page.text_content("#details h1") == shown
        assert f"{shown} = {shown}\\udcff" in page.text_content("#details")
    assert page.locator("script").count() == 3
    assert page.locator("img, i").count() == 0
    assert page.evaluate("typeof ran") == "undefined"


def test_the_costliest_box_is_the_darkest(visit):
    page = visit(READER, "--input", "image=1,32,128,1", "--shade", "macs")
    assert "147 k multiply-adds" in box(page, "conv").text_content()
    fills = [box(page, name).locator("rect").last.get_attribute("style") for name in ("conv", "image")]
    assert fills == ["fill: hsl(198 100% 75%)", ""]
