import pytest
from axe_playwright_python.sync_playwright import Axe

from evalapp.report.files import report_files
from tests.report.studies import HOSTILE, answers, found, numbered

LEVELS = {"runOnly": ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa", "wcag22aa"]}
STUDIES = {
    "hostile names": lambda: found(
        "preference", answers("preference", [*HOSTILE[:2], HOSTILE[-1]], pairs=2), simulated=True
    ),
    "33 systems": lambda: found("mos", answers("mos", numbered(33))),
}
SMALLEST_TYPE_PX = """Math.min(...[...document.querySelectorAll("svg text")].map((text) => {
  const { a, b } = text.getScreenCTM();
  return parseFloat(getComputedStyle(text).fontSize) * Math.hypot(a, b);
}))"""
INKS = """[...document.querySelectorAll("svg text")].map((text) => getComputedStyle(text).fill)"""


@pytest.fixture(scope="module", params=STUDIES)
def report(request, tmp_path_factory):
    path = tmp_path_factory.mktemp("report") / "report.html"
    path.write_bytes(report_files(STUDIES[request.param](), folders=False)[path.name])
    return path.as_uri()


@pytest.mark.parametrize(("width", "scheme"), [(360, "dark"), (1280, "light")])
def test_the_report_is_accessible_and_legible(visit, report, width, scheme):
    page = visit(report, width).page
    page.emulate_media(color_scheme=scheme)
    assert page.evaluate("performance.getEntriesByType('resource').length") == 0
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert page.evaluate(SMALLEST_TYPE_PX) >= 7.9
    results = Axe().run(page, options=LEVELS)
    assert results.violations_count == 0, results.generate_report()


def test_plots_follow_the_theme_and_print_dark_on_light(visit, report):
    page = visit(report).page
    light = page.evaluate(INKS)
    page.emulate_media(color_scheme="dark")
    assert not set(page.evaluate(INKS)) & set(light)
    page.emulate_media(media="print")
    assert page.evaluate(INKS) == light
