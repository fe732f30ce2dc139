// Sending files end to end in pieces, so that small files share a request and large ones span many.

import { request } from "./common.js";

const LANES = 3;
const RETRY_MS = [500, 1000, 2000, 4000, 8000, 15000, 30000];
const POLL_MS = 300;

const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

/** Uploads [{path, file}], and returns the address of the upload's page. */
export async function send(files, { begin, terms, signal, show }) {
  const ended = new AbortController();
  signal.addEventListener("abort", () => ended.abort());
  const ask = (url, method, body) => retried(url, { method, body, signal: ended.signal });
  const bytes = files.reduce((sum, { file }) => sum + file.size, 0);
  show("Sending", 0, bytes);
  const { url } = await ask(begin, "POST", { files: files.length, bytes });
  try {
    for (let at = 0; at < files.length; at += terms.listedAtOnce) {
      const batch = files.slice(at, at + terms.listedAtOnce).map(({ path, file }) => [path, file.size]);
      await ask(`${url}/listing/${at / terms.listedAtOnce}`, "PUT", JSON.stringify(batch));
    }
    const waiting = pieces(files, terms.pieceBytes);
    let sent = 0;
    const lane = async () => {
      for (const [number, piece] of waiting) {
        const content = await piece.arrayBuffer().catch(() => {
          throw new Error("A file was moved or changed, or cannot be read. Choose the files again.");
        });
        await ask(`${url}/pieces/${number}`, "PUT", content);
        show("Sending", (sent += piece.size), bytes);
      }
    };
    await Promise.all(Array.from({ length: LANES }, lane));
    await ask(url, "POST");
    for (;;) {
      const state = await ask(url, "GET");
      if (state.refusal) throw new Error(state.refusal);
      if (state.url) return state.url;
      show(state.stage, state.done, state.total);
      await pause(POLL_MS);
    }
  } finally {
    ended.abort();
    await request(url, { method: "DELETE" }).catch(() => {});
  }
}

async function retried(url, options) {
  for (const ms of RETRY_MS) {
    try {
      return await request(url, options);
    } catch (error) {
      const refused = error.status < 500 && ![408, 429].includes(error.status);
      if (refused || options.signal.aborted) throw error;
    }
    await Promise.race([pause(ms), new Promise((resolve) => options.signal.addEventListener("abort", resolve))]);
  }
  return request(url, options);
}

function* pieces(files, pieceBytes) {
  let parts = [], room = pieceBytes, number = 0;
  for (const { file } of files) {
    for (let at = 0; at < file.size; ) {
      const part = file.slice(at, at + room);
      parts.push(part);
      at += part.size;
      room -= part.size;
      if (!room) {
        yield [number++, new Blob(parts)];
        parts = [];
        room = pieceBytes;
      }
    }
  }
  if (parts.length) yield [number, new Blob(parts)];
}
