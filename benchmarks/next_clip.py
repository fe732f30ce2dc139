"""How soon after an answer's acknowledgement the next clip can play, with added latency.

    python benchmarks/next_clip.py

Chromium takes the demo's first test with 100 ms added to every request, and presses Play as soon
as each trial shows.
"""

import re
import shutil
import statistics
import subprocess
import sys
import tempfile

from playwright.sync_api import sync_playwright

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


def measure(link: str) -> None:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=["--disable-background-networking"]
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
        while "Part 2" not in page.locator("h1").inner_text():
            step = page.locator("#view").get_attribute("data-step")
            page.locator(".choice, .primary").first.click(delay=500)
            page.wait_for_selector(f"#view:not([data-step='{step}'])")
        waits = page.evaluate("waits")
    print(f"HTML, CSS and JS: {size / 1000:.0f} KB")
    print(f"{len(waits)} clips: median {statistics.median(waits):.0f} ms, most {max(waits):.0f} ms")


def main() -> None:
    with tempfile.TemporaryDirectory() as data:
        command = [sys.executable, "-m", "evalapp", "demo", "--port", "0", "--data", data]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
            try:
                links = (re.search(r"http://\S+/s/demo", line) for line in server.stdout)
                measure(next(filter(None, links))[0])
            finally:
                server.kill()


if __name__ == "__main__":
    main()
