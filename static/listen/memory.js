// What survives a reload: the listener's token, and an answer that is not yet acknowledged.
import { identity, study } from "./study.js";

const key = `evalapp:${study.root}/${study.name}/${study.preview ?? identity.invitation ?? identity.participant ?? ""}`;
// A preview is kept apart from any real listener in this browser, and goes with its tab.
const storage = () => (study.preview ? sessionStorage : localStorage);

export function recall() {
  try {
    return JSON.parse(storage().getItem(key)) ?? {};
  } catch {
    return {};
  }
}

export function remember(state) {
  try {
    storage().setItem(key, JSON.stringify(state));
  } catch {
    // With storage blocked the test still runs, though a reload cannot resume it.
  }
}

// Ratings of a page that is not finished. The next answer replaces them.
export function rememberDraft(stepId, values) {
  remember({ ...recall(), draft: { stepId, values } });
}

export function recallDraft(stepId) {
  const { draft } = recall();
  return draft?.stepId === stepId ? draft.values : {};
}
