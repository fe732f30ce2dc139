"""Long clips and large studies, on the listener's page."""

from playwright.sync_api import expect

from tests.support import SYSTEMS, toml_tests, tone, write

# Plays all of a clip at 60 times its speed.
HURRIED = """
const start = AudioBufferSourceNode.prototype.start;
AudioBufferSourceNode.prototype.start = function (...times) {
  this.playbackRate.value = 60;
  this.addEventListener("ended", () => (window.playedSeconds = this.buffer.duration));
  return start.apply(this, times);
};
"""


def test_a_30_s_clip_plays_and_only_the_next_is_fetched_with_it(lab, visit):
    for sentence in range(6):
        write(lab.folder / SYSTEMS[0] / f"s{sentence}.wav", tone(300 + sentence, 30))
    lab.build(tests=toml_tests("mos\npractice = 0"), systems=SYSTEMS[:1])
    visitor = visit(f"{lab.serve()}/s/trial-run", script=HURRIED).skip_to("trial")
    visitor.play()
    expect(visitor.choice(3)).to_be_enabled()
    assert visitor.page.evaluate("playedSeconds") == 30
    fetched = visitor.page.evaluate("performance.getEntriesByType('resource').map((r) => r.name)")
    assert 1 <= sum("/audio/" in address for address in fetched) <= 2
