"""The HTML dossier in Chromium: navigation, network isolation, narrow screens and accessibility."""

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect, sync_playwright


@pytest.fixture(scope="module")
def browser(require_executable):
    chromium_path = require_executable("chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium_path)


def open_offline_page(browser, width):
    return browser.new_context(viewport={"width": width, "height": 800}, offline=True).new_page()


@pytest.mark.parametrize("width", [1400, 360])
def test_dossier_links_navigate_without_network_requests(demo, browser, width):
    page = open_offline_page(browser, width)
    request_urls, console_messages = [], []
    page.on("request", lambda request: request_urls.append(request.url))
    page.on("console", lambda message: console_messages.append(message.text))
    dossier_url = demo.files["dossier.html"].as_uri()
    page.goto(dossier_url)
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert page.locator("script").count() == 0

    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(page.locator("#conclusion h2")).to_be_in_viewport()

    finding = demo.evaluation.findings[0]
    citation = finding.clauses[0]
    page.locator(f"#{finding.id}").get_by_role("link", name=citation.clause).first.click()
    clause_row = page.locator(":target")
    expect(clause_row).to_be_in_viewport()
    expect(clause_row).to_contain_text(citation.title, ignore_case=True)

    assert [url for url in request_urls if not url.startswith("data:")] == [dossier_url]
    assert console_messages == []


@pytest.mark.parametrize(("fixture_name", "width"), [("demo", 1400), ("full_dossier", 360)])
def test_dossier_fits_viewport_and_has_no_axe_violations(request, browser, fixture_name, width):
    page = open_offline_page(browser, width)
    page.goto(request.getfixturevalue(fixture_name).files["dossier.html"].as_uri())
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    violations = Axe().run(page).response["violations"]
    assert [(violation["id"], node["html"][:200]) for violation in violations for node in violation["nodes"][:3]] == []
