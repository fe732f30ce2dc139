// The one player: it loads clips ahead, and plays one at a time.
const TIMEOUT_MS = 60_000;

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

// Resolves with whether the clip played to its end. `onProgress` gets the share played.
export function play(buffer, onProgress) {
  stop();
  const node = new AudioBufferSourceNode(context, { buffer });
  node.connect(context.destination);
  node.start();
  playing = node;
  const began = context.currentTime;
  (function tick() {
    if (playing !== node) return;
    onProgress(Math.min((context.currentTime - began) / buffer.duration, 1));
    requestAnimationFrame(tick);
  })();
  return new Promise((resolve) => {
    node.onended = () => {
      resolve(playing === node);
      if (playing === node) playing = undefined;
    };
  });
}

export function stop() {
  playing?.stop();
  playing = undefined;
}
