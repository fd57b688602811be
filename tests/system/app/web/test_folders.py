"""A pipeline's folder, dropped on the page."""

from playwright.sync_api import expect

from app.data.bundled import EXAMPLE


def test_a_dropped_folder_is_one_batch_named_by_its_folders(page, tmp_path):
    values = EXAMPLE.read_text().partition("\n")[2]
    for sample in ("S10", "S2"):
        (tmp_path / sample / "logs").mkdir(parents=True)
        (tmp_path / sample / "quant.genes.sf").write_text(f"Name\tTPM\n{values}")
        (tmp_path / sample / "logs" / "salmon_quant.log").write_text("done")
    page.goto("/diagnose")
    box = page.locator(".drop").bounding_box()
    drag = {
        "x": box["x"] + 5,
        "y": box["y"] + 5,
        "data": {"items": [], "files": [str(tmp_path)], "dragOperationsMask": 1},
    }
    browser = page.context.new_cdp_session(page)
    for step in ("dragEnter", "dragOver", "drop"):
        browser.send("Input.dispatchDragEvent", {"type": step, **drag})
    expect(page.locator("#result [data-row]")).to_have_text(["S2", "S10"])
