from playwright.sync_api import expect

from tests.models import write_threshold
from tests.world import Person


def test_a_coordinator_picks_each_arms_model(page_of, tmp_path, monkeypatch):
    monkeypatch.setenv("SEGJURY_MODELS", str(tmp_path))
    write_threshold(tmp_path / "ours")
    write_threshold(tmp_path / "theirs")
    page = page_of(Person("coordinator", coordinator=True))
    page.goto("/studies/new/")
    page.get_by_label("Name, which readers see").fill("Trial")
    manual, network = (page.locator("[data-item=arms]").nth(index) for index in (0, 1))
    network.get_by_label("Model").select_option("ours")
    expect(manual.get_by_label("Model")).to_be_hidden()
    manual.get_by_label("Masks come from").select_option("network")
    manual.get_by_label("Model").select_option("theirs")
    manual.get_by_label("Masks come from").select_option("uploaded")  # and its model is not sent
    page.get_by_role("button", name="Create study").click()
    page.get_by_role("link", name="Check the protocol").click()
    expect(page.get_by_text("Made by the model ours")).to_be_visible()

    page.get_by_text("Add an arm").click()
    form = page.locator("form", has_text="Add arm")
    form.get_by_label("Name").fill("refined")
    form.get_by_label("Masks come from").select_option("level_set")
    form.get_by_label("Model").select_option("theirs")
    form.get_by_role("button").click()
    expect(page.get_by_text("on the mask of the model theirs")).to_be_visible()
