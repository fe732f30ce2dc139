// A spectrogram over an F0 contour. Widths are shares of the item's longest sample, heights pixels.
const SPECTRUM = { y: 0, height: 136 };
const PITCH = { y: 150, height: 100 };
const BOTTOM = PITCH.y + PITCH.height;
const F0_TICKS_HZ = [50, 100, 200, 400, 800];
const [LOWEST_HZ, HIGHEST_HZ] = [45, 800];

function add(parent, tag, attributes, text = "") {
  const node = document.createElementNS(parent.namespaceURI, tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.textContent = text;
  return parent.appendChild(node);
}

// At most six round values from zero.
function ticks(highest) {
  const power = 10 ** Math.floor(Math.log10(highest / 5));
  const step = [1, 2, 5, 10].map((factor) => factor * power).find((size) => highest / size < 6);
  return Array.from({ length: Math.floor(highest / step) + 1 }, (_, index) => Number((index * step).toPrecision(3)));
}

const pitchY = (hz) => PITCH.y + (PITCH.height * Math.log(HIGHEST_HZ / hz)) / Math.log(HIGHEST_HZ / LOWEST_HZ);

export function samplePlot(svg, ownSeconds, seconds, topHz) {
  const across = (time) => `${(100 * time) / seconds}%`;
  const label = (y, value) => add(svg, "text", { x: -5, y: y + 4, "text-anchor": "end" }, value);
  for (const [panel, title] of [[SPECTRUM, "Frequency (kHz)"], [PITCH, "F0 (Hz)"]]) {
    add(svg, "rect", { ...panel, width: "100%" });
    add(svg, "text", { transform: `translate(-34 ${panel.y + panel.height / 2}) rotate(-90)`, "text-anchor": "middle" }, title);
  }
  for (const khz of ticks(topHz / 1000)) label(SPECTRUM.height * (1 - (1000 * khz) / topHz), khz);
  for (const hz of F0_TICKS_HZ) {
    label(pitchY(hz), hz);
    add(svg, "line", { x2: "100%", y1: pitchY(hz), y2: pitchY(hz) });
  }
  for (const time of ticks(seconds)) {
    add(svg, "line", { x1: across(time), x2: across(time), y1: PITCH.y, y2: BOTTOM + 3 });
    add(svg, "text", { x: across(time), y: BOTTOM + 15, "text-anchor": "middle" }, time);
  }
  add(svg, "text", { x: "50%", y: BOTTOM + 30, "text-anchor": "middle" }, "Time (s)");
  const stretched = { preserveAspectRatio: "none" };
  const image = add(svg, "image", { ...SPECTRUM, ...stretched, width: across(ownSeconds) });
  const contour = add(add(svg, "svg", { ...stretched, viewBox: `0 0 ${1000 * seconds} ${BOTTOM}` }), "path", {});
  const playhead = add(svg, "line", { class: "playhead", y2: BOTTOM });

  return {
    // Resolves once the spectrogram has loaded, or failed to.
    draw(spectrogram, { f0_hz, frame_ms }) {
      const points = f0_hz.map((hz, frame) => (hz ? `${f0_hz[frame - 1] ? "L" : "M"}${frame * frame_ms} ${pitchY(hz).toFixed(1)}` : ""));
      contour.setAttribute("d", points.join(""));
      image.setAttribute("href", spectrogram);
      return new Promise((resolve) => (image.onload = image.onerror = resolve));
    },
    showTime(time) {
      for (const end of ["x1", "x2"]) playhead.setAttribute(end, across(time));
    },
    timeAt({ clientX }) {
      const { left, width } = svg.querySelector("rect").getBoundingClientRect();
      return Math.max((seconds * (clientX - left)) / width, 0);
    },
  };
}
