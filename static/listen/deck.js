// A step's play buttons, and the record of what has been played and heard.
import { button, element, notify } from "./dom.js";
import * as player from "./player.js";
import { texts } from "./study.js";

const GAP_MS = 400;
const ENOUGH_SECONDS = 1.5;

// With `runOn`, a clip that ends leads into the next unheard one. With `switching`, a clip takes
// over at the place that the last had reached, and counts as heard after a short while.
export function deck(clips, { runOn = false, switching = false, onHeard, onPlay }) {
  const alone = clips.length === 1;
  const plays = clips.map(() => 0);
  const seconds = clips.map(() => 0);
  const heard = clips.map(() => false);
  const faults = [];
  let current;
  let pause;

  const buttons = clips.map((clip, index) =>
    button(
      {
        class: "play",
        key: [clip.key, index === 0 && (alone || clip.key) && "Space"].filter(Boolean).join(" ") || undefined,
        keyName: alone ? texts.key_space : clip.key,
        onclick: () => (current?.index === index ? halt() : start(index)),
      },
      element("span", { class: "disc", "aria-hidden": "true" }),
      element("span", { class: "label" }),
    ),
  );

  function show(index, state) {
    const { group, label } = clips[index];
    const action = { loading: texts.loading, playing: texts.stop }[state] ?? (heard[index] ? texts.play_again : texts.play);
    const control = buttons[index];
    control.dataset.state = state;
    control.toggleAttribute("data-heard", heard[index]);
    control.querySelector(".label").textContent = alone ? action : label;
    if (!alone) control.setAttribute("aria-label", [action, group, label].filter(Boolean).join(" "));
    if (state !== "playing") control.style.setProperty("--played", 0);
  }

  function markHeard(index) {
    if (heard[index]) return;
    heard[index] = true;
    buttons[index].toggleAttribute("data-heard", true);
    onHeard?.(index, heard.every(Boolean));
  }

  function halt() {
    if (current) show(current.index, "idle");
    current = undefined;
    player.stop();
  }

  async function start(index) {
    clearTimeout(pause);
    player.wake();
    notify();
    if (current) show(current.index, "idle");
    const turn = (current = { index });
    const live = () => current === turn && buttons[index].isConnected;
    show(index, "loading");
    onPlay?.(index);
    const buffer = await player.load(clips[index].url).catch(() => undefined);
    if (!live()) return;
    if (!buffer) {
      faults.push("load");
      halt();
      return notify(texts.audio_failed, { urgent: true, actions: [[texts.try_again, () => start(index)]] });
    }
    show(index, "playing");
    plays[index] += 1;
    const from = switching ? player.position() : 0;
    let outcome = await sound(index, buffer, from);
    // After a switch, the start of the clip is still to be heard.
    if (outcome === "ended" && from && live()) outcome = await sound(index, buffer, 0);
    if (outcome === "interrupted") faults.push(outcome);
    if (!live()) return;
    if (outcome === "ended") markHeard(index);
    halt();
    if (outcome === "ended" && runOn && heard.includes(false)) {
      pause = setTimeout(() => buttons[0].isConnected && start(heard.indexOf(false)), GAP_MS);
    }
  }

  function sound(index, buffer, from) {
    const before = seconds[index];
    return player.play(buffer, from, (share) => {
      buttons[index].style.setProperty("--played", share);
      seconds[index] = before + (share - from) * buffer.duration;
      if (switching && seconds[index] >= ENOUGH_SECONDS) markHeard(index);
    });
  }

  clips.forEach((_, index) => show(index, "idle"));
  return { buttons, heard, halt, details: () => ({ plays, faults: faults.slice(0, 50) }) };
}
