"""What every page must meet."""

from axe_playwright_python.sync_playwright import Axe

WCAG_A_AND_AA = ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa", "wcag22aa"]


def audit(page):
    results = Axe().run(page, options={"runOnly": WCAG_A_AND_AA, "resultTypes": ["violations"]})
    assert not results.violations_count, f"{page.url}: {results.generate_report()}"
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), page.url


def audit_both_ways(page):
    """Dark on a phone, and light on a desktop."""
    for width, scheme in (360, "dark"), (1280, "light"):
        page.set_viewport_size({"width": width, "height": 720})
        page.emulate_media(color_scheme=scheme)
        audit(page)
