// The one player: it loads clips ahead, and plays one at a time.
const TIMEOUT_MS = 60_000;
const FADE_SECONDS = 0.005;
// Time for the audio thread to see a change before it is due, or the fade would be cut short.
const LEAD_SECONDS = 0.015;

const clips = new Map();
let context;
let playing;

function audioContext() {
  // Without this, the mute switch of an iPhone silences Web Audio.
  if (!context && navigator.audioSession) navigator.audioSession.type = "playback";
  return (context ??= new AudioContext());
}

// Browsers let sound start only from a click or a key.
export function wake() {
  audioContext().resume();
}

export function load(url) {
  if (!clips.has(url)) {
    const clip = fetchClip(url);
    clips.set(url, clip);
    clip.catch(() => clips.delete(url));
  }
  return clips.get(url);
}

async function fetchClip(url) {
  const response = await fetch(url, { signal: AbortSignal.timeout?.(TIMEOUT_MS) });
  if (!response.ok) throw new Error(`HTTP ${response.status}`);
  return audioContext().decodeAudioData(await response.arrayBuffer());
}

// Forgets all other clips, and loads `later` once `now` no longer needs the connection.
export function prepare(now, later) {
  for (const url of clips.keys()) if (![...now, ...later].includes(url)) clips.delete(url);
  Promise.allSettled(now.map(load)).then(() => later.forEach(load));
}

// Plays from `share` of the way in, after any other clip has faded out, so that no switch clicks.
// Resolves with "ended", "stopped" or "interrupted". `onProgress` gets the share reached.
export function play(buffer, share, onProgress) {
  stop();
  const offset = share * buffer.duration;
  const start = context.currentTime + LEAD_SECONDS + FADE_SECONDS;
  const node = new AudioBufferSourceNode(context, { buffer });
  const [rise, fall] = [new GainNode(context, { gain: 0 }), new GainNode(context)];
  rise.gain.setValueAtTime(0, start).linearRampToValueAtTime(1, start + FADE_SECONDS);
  node.connect(rise).connect(fall).connect(context.destination);
  node.start(start, offset);
  const reached = () => Math.min((offset + Math.max(context.currentTime - start, 0)) / buffer.duration, 1);
  return new Promise((resolve) => {
    const own = (playing = { node, fall, reached, resolve });
    node.onended = () => {
      fall.disconnect();
      if (playing === own) playing = undefined;
      resolve("ended");
    };
    // A phone call or a locked screen takes the sound away.
    context.onstatechange = () => context.state !== "running" && stop("interrupted");
    (function tick() {
      if (playing !== own) return;
      onProgress(reached());
      requestAnimationFrame(tick);
    })();
  });
}

export function position() {
  return playing?.reached() ?? 0;
}

export function stop(outcome = "stopped") {
  if (!playing) return;
  const { node, fall, resolve } = playing;
  const from = context.currentTime + LEAD_SECONDS;
  fall.gain.setValueAtTime(1, from).linearRampToValueAtTime(0, from + FADE_SECONDS);
  node.stop(from + FADE_SECONDS);
  playing = undefined;
  resolve(outcome);
}
