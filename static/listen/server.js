// Requests that are repeated until the server has dealt with them.
import { notify } from "./dom.js";
import { study } from "./study.js";

const TIMEOUT_MS = 10_000;
const LONGEST_WAIT_MS = 4_000;

// Resolves with the reply and its status. `trouble` is shown while the request keeps failing.
export async function request(method, path, body, trouble) {
  for (let attempt = 0; ; attempt++) {
    try {
      const response = await fetch(`${study.root}/api/${path}`, {
        method,
        headers: { "Content-Type": "application/json" },
        body: body && JSON.stringify(body),
        signal: AbortSignal.timeout?.(TIMEOUT_MS),
      });
      // A proxy's or a captive portal's page is not JSON, so it is never taken for a reply.
      const reply = await response.json();
      if (response.status < 500 && response.status !== 429 && (reply.step || reply.error)) {
        if (attempt) notify();
        return { status: response.status, ...reply };
      }
    } catch {
      // Tried again below.
    }
    notify(trouble, { urgent: true });
    await new Promise((wake) => setTimeout(wake, Math.min(300 * 2 ** attempt, LONGEST_WAIT_MS)));
  }
}
