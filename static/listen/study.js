// What the server put in the page.
export const study = JSON.parse(document.getElementById("study").textContent);
export const texts = study.texts;
