"""How soon after an answer's acknowledgement the next clip can play, with added latency.

Chromium takes ten trials with 100 ms added to every request, and presses Play as soon as each
trial shows.
"""

import shutil
import statistics

from playwright.sync_api import sync_playwright

from benchmarks.clients import HOST, Server
from benchmarks.inputs import STUDY
from benchmarks.workload import Workloads

CLIPS = 10
LATENCY_MS = 100
WATCH = """
window.waits = [];
let acknowledged;
const realFetch = fetch, realStart = AudioBufferSourceNode.prototype.start;
window.fetch = async (url, options) => {
  const reply = await realFetch(url, options);
  if (options.method === "PUT") acknowledged = performance.now();
  return reply;
};
AudioBufferSourceNode.prototype.start = function (...rest) {
  waits.push(performance.now() - acknowledged);
  realStart.apply(this, rest);
};
new MutationObserver(() => document.querySelector("[data-state=idle]:not([data-heard])")?.click())
  .observe(document, { subtree: true, attributeFilter: ["data-step"] });
"""


def measure(link: str, chromium: str) -> None:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=chromium, args=["--disable-background-networking"]
        )
        page = browser.new_page()
        network = page.context.new_cdp_session(page)
        network.send("Network.enable")
        conditions = {"offline": False, "downloadThroughput": 500_000, "uploadThroughput": -1}
        network.send("Network.emulateNetworkConditions", conditions | {"latency": LATENCY_MS})
        page.add_init_script(WATCH)
        page.goto(link, wait_until="networkidle")
        size = page.evaluate(
            "performance.getEntries().reduce((n, e) => n + (e.decodedBodySize ?? 0), 0)"
        )
        while page.evaluate("waits.length") < CLIPS:
            step = page.locator("#view").get_attribute("data-step")
            page.locator(".choice, .primary").first.click(delay=500)
            page.wait_for_selector(f"#view:not([data-step='{step}'])")
        first, *waits = page.evaluate("waits")
    print(
        f"The first clip: {first:.0f} ms. "
        f"The next {len(waits)}: median {statistics.median(waits):.0f} ms, at most "
        f"{max(waits):.0f} ms. The page's HTML, CSS and JavaScript are {size / 1000:.0f} KB.\n"
    )


def report(workloads: Workloads) -> None:
    if not (chromium := shutil.which("chromium")):
        print("Left out: chromium is not on the PATH.\n")
        return
    with Server(workloads[0].fresh_data("browser")) as server:
        measure(f"http://{HOST}:{server.port}/s/{STUDY}?id=browser", chromium)
