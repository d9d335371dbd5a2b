"""The page, used with a mouse and a keyboard in headless Chromium."""

import os
import re
import shutil

import pytest

from tests.cli.picture.models import (
    AWKWARD_NAMES,
    awkward,
    branching,
    chain,
    drawn,
    exported,
    flat,
    layered,
    served,
    unruly,
)
from tests.cli.running import BROKEN, DECODER, READER, monoflow, placeholder

playwright = pytest.importorskip("playwright.sync_api")
CHROMIUM = shutil.which("chromium")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="needs Chromium")

QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
WIDE, NARROW = {"width": 1280, "height": 720}, {"width": 400, "height": 720}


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

    def visit(model, *options, status=0, window=WIDE):
        tab.set_viewport_size(window)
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


def listed(page, heading):
    """The lines of each entry under one of the panel's headings."""
    entries = page.locator(
        f"//*[@id='details']/*[contains(@class, 'row')][preceding-sibling::h2[1]='{heading}']"
    )
    return [entry.locator("code").all_text_contents() for entry in entries.all()]


def scale(page):
    return page.evaluate("document.getElementById('world').getCTM().a")


def focused(page):
    return page.locator(":focus")


def test_the_overview_says_what_check_says(visit):
    page = visit(READER, "--assume", "h <= 100")
    report = monoflow("check", READER, "--assume", "h <= 100").out
    assert listed(page, "Inputs") == [["image:0", "float32[batch, h, w, 1]"]]
    assert listed(page, "Outputs") == [["letters:0", "float32[batch, (w + 1) // 2, 27]"]]
    assert listed(page, "Requires") == [["w <= 512", "for encoded"]]
    assumed = [text for text, _ in listed(page, "Assumes")]
    assert "h <= 100" in assumed
    assert ", ".join(assumed) in report
    assert "No errors. It runs at all sizes" in page.inner_text("#details")


def test_an_ignored_error_is_no_clean_bill(visit):
    text = visit(BROKEN, "--ignore", "shape-mismatch").inner_text("#details")
    assert "with 1 error ignored" in text
    assert "No errors" not in text


def test_refused_sizes_come_with_those_that_are_accepted(visit):
    page = visit(READER, "--size", "w=600", status=1)
    assert "It has 2 errors" in page.inner_text("#details")
    assert listed(page, "Requires") == [["w <= 512", "for encoded"]]


@pytest.mark.parametrize("window", [WIDE, NARROW])
def test_causes_wrap_and_lead_to_their_nodes(visit, window):
    page = visit(READER, "--size", "w=600", status=1, window=window)
    page.click(".finding:has-text('shape-mismatch')")
    assert "600, axis 2 of image:0 (Placeholder, an input)" in page.inner_text("#details")
    assert page.evaluate(
        "[...document.querySelectorAll('html, aside *')].every(e => e.scrollWidth <= e.clientWidth)"
    )
    assert page.locator("#details").bounding_box()["width"] > 360
    page.click("#details a:has-text('conv:0')")
    assert names(page, ".box.selected") == ["conv"]
    assert is_in_sight(page, ".box.selected")


def test_a_saved_model_opens_on_its_signature(visit, tmp_path):
    page = visit(served(tmp_path))
    assert set(names(page)) == {"x", "product", "NoOp", "Identity"}
    assert "kernel: float32[8, 5]" in box(page, "product").text_content()
    assert "→ scores: float32[" in box(page, "Identity").text_content()
    assert [[key for key, _ in listed(page, side)] for side in ("Inputs", "Outputs")] == [
        ["features"],
        ["scores"],
    ]
    assert [remark for _, remark in listed(page, "Requires")] == ["for product"]
    elsewhere = page.inner_text(".finding:has-text('not in this picture')")
    assert "serve_call" in elsewhere
    assert not re.search("restore|saver|serve_x", page.inner_text("#details").replace(elsewhere, ""))
    page.click(".row:has-text('scores')")
    assert names(page, ".box.selected") == ["Identity"]
    find(page, "serving_default_call")
    assert "kernel: variable of float32[8, 5]" in box(page, "serving_default_call").text_content()
    page.click("#overview")
    assert "product" in names(page)


def test_another_signature(visit, tmp_path):
    text = visit(served(tmp_path), "--signature", "serve").inner_text("#details")
    assert "signature serve," in text
    assert "serving_default" not in text


@pytest.mark.parametrize("key", ["namespace", "pkg.torch.onnx.name_scopes"])
def test_groups_are_the_exporters_modules(visit, tmp_path, key):
    page = visit(exported(tmp_path, key))
    assert page.title() == "tiny/model.onnx"
    assert [name for name, _ in listed(page, "Inputs")] == ["bias", "ids"]
    assert {"layers.0", "layers.3"} <= set(names(page, ":is(.box, .frame)"))
    assert "→ logits: float32[n, 8]" in box(page, "node_add").text_content()
    find(page, "layers.2.mlp.gate")
    assert names(page, ".box.selected") == ["node_relu_30"]
    assert "in gate" in page.text_content(".box.selected")


@pytest.mark.parametrize("window", [WIDE, NARROW])
def test_a_graph_without_scopes_opens_legibly_on_its_input(visit, tmp_path, window):
    page = visit(flat(tmp_path), window=window)
    assert scale(page) >= 0.8
    assert is_in_sight(page, ".box:has-text('← x')")
    assert all("Softmax" in title for title in page.locator(".box .title").all_text_contents())
    assert len({round(each.bounding_box()["y"]) for each in page.locator(".box").all()}) == len(names(page))
    assert page.locator(".link.far").count() > 0


def test_back_and_the_overview(visit, tmp_path):
    page = visit(branching(tmp_path), status=1)
    first, place = names(page), box(page, "if").bounding_box()
    find(page, "then_branch sum")
    page.click("#zoom-in")
    zoomed = scale(page)
    page.click("text='Show neighbours'")
    page.go_back()
    assert (names(page, ".box.selected"), scale(page)) == (["sum"], zoomed)
    page.go_back()
    assert (names(page), box(page, "if").bounding_box()) == (first, place)
    page.go_forward()
    assert "sum" in names(page)
    page.keyboard.press("o")
    assert (names(page), page.inner_text("#details h1")) == (first, page.title())


def test_the_search_by_keyboard(visit):
    page = visit(READER)
    page.keyboard.type("/float32")
    for key in ["ArrowDown", "ArrowUp", "ArrowDown", "ArrowDown", "Enter"]:
        page.keyboard.press(key)
    assert names(page, ".box.selected") == ["conv"]
    page.keyboard.press("Escape")
    assert (focused(page).get_attribute("id"), page.inner_text("#matches")) == ("canvas", "")
    assert names(page, ".box.selected") == ["conv"]


def test_boxes_by_keyboard(visit, tmp_path):
    page = visit(layered(tmp_path), status=1)
    box(page, "x").focus()
    page.keyboard.press("Tab")
    assert is_in_sight(page, ":focus")
    for _ in range(2):
        page.keyboard.press("Enter")
    assert "layer0/relu0" in names(page)
    page.keyboard.press("Enter")
    assert names(page, ".box:focus") == ["layer0"]


def test_arrows_belong_to_what_has_the_focus(visit):
    page = visit(READER, window=NARROW)
    page.press(".row:has-text('w <= 512')", "Enter")
    place = box(page, "encoded").bounding_box()
    page.keyboard.press("ArrowDown")
    playwright.expect(page.locator("#details")).not_to_have_js_property("scrollTop", 0)
    assert box(page, "encoded").bounding_box() == place
    page.locator("#canvas").press("ArrowDown")
    assert box(page, "encoded").bounding_box()["y"] < place["y"]


def test_a_resized_window_refits(visit):
    page = visit(READER)
    page.click("#fit")
    page.set_viewport_size(NARROW)
    page.evaluate("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")
    assert is_in_sight(page, "#world")


def test_a_long_list_shows_its_rest_on_request(visit, tmp_path):
    page = visit(chain(tmp_path, [], *(placeholder(f"in{n}", 1) for n in range(20))))
    page.click("text='and 13 more'")
    assert len(listed(page, "Inputs")) == 21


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
    assert "This leaves 2 shapes open" in page.inner_text(".finding.loss")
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
