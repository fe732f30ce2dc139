// What the server put in the page, and who the link says that this listener is.
export const study = JSON.parse(document.getElementById("study").textContent);
export const texts = study.texts;

const query = new URLSearchParams(location.search);
export const identity = {
  invitation: query.get("invitation") ?? undefined,
  participant: (study.participant && query.get(study.participant)?.trim()) || undefined,
};
