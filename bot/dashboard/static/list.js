// Keeps the list of runs fresh, and searches as the reader types.

import { ask, byId, replace, sleep } from "./page.js";

const REFRESH_MS = 2000;
const TYPING_MS = 150;

const filters = byId("filters");
let shown;
let asked = 0;
let typing;

async function refresh() {
  const turn = ++asked;
  const answer = await ask(location.href).catch(() => ({ ok: false }));
  if (turn !== asked) return;
  byId("offline").hidden = answer.ok;
  if (answer.ok && answer.html !== shown) replace(byId("found"), (shown = answer.html));
}

function search() {
  const chosen = new URLSearchParams([...new FormData(filters)].filter(([, value]) => value));
  history.replaceState(null, "", chosen.size ? `?${chosen}` : location.pathname);
  refresh();
}

filters.addEventListener("input", () => {
  clearTimeout(typing);
  typing = setTimeout(search, TYPING_MS);
});
filters.addEventListener("submit", (event) => {
  event.preventDefault();
  search();
});

for (;;) {
  await sleep(REFRESH_MS);
  if (!document.hidden) await refresh();
}
