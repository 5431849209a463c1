// What every page shares: times, keys, and replacing a part without losing the reader's place.

export const byId = (id) => document.getElementById(id);
export const sleep = (ms) => new Promise((done) => setTimeout(done, ms));

const clock = new Intl.DateTimeFormat(undefined, { timeStyle: "medium", hourCycle: "h23" });
const date = new Intl.DateTimeFormat(undefined, { dateStyle: "medium" });

function span(seconds) {
  const minutes = Math.floor(seconds / 60);
  if (minutes < 1) return `${Math.max(1, Math.round(seconds))} s`;
  return minutes < 60 ? `${minutes} min` : `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
}

function ago(seconds, moment) {
  if (seconds < 60) return "just now";
  if (seconds < 3600) return `${span(seconds)} ago`;
  return seconds < 86400 ? `${Math.floor(seconds / 3600)} h ago` : date.format(moment);
}

export function showTimes(within, selector = "time") {
  for (const time of within.querySelectorAll(selector)) {
    const moment = new Date(time.dateTime);
    if (Number.isNaN(moment.getTime())) continue;
    const seconds = (Date.now() - moment) / 1000;
    const { shown } = time.dataset;
    const text = shown === "clock" ? clock.format(moment) : shown === "since" ? span(seconds) : ago(seconds, moment);
    if (time.textContent !== text) time.textContent = text;
  }
}

// The HTML is always the server's own, in which all text is escaped.
export function parse(html) {
  const template = document.createElement("template");
  template.innerHTML = html;
  showTimes(template.content);
  return template.content;
}

const KEPT = ["open", "scrollTop", "scrollLeft"];
const KEPT_IN_FIELDS = ["value", "selectionStart", "selectionEnd"];

export function replace(part, html) {
  const focused = part.contains(document.activeElement) && document.activeElement.id;
  const states = [...part.querySelectorAll("[id]")].map((element) => {
    const names = element.matches("textarea") ? KEPT_IN_FIELDS : KEPT.filter((name) => element[name]);
    return [element.id, Object.fromEntries(names.map((name) => [name, element[name]]))];
  });
  part.replaceChildren(parse(html));
  for (const [id, state] of states) Object.assign(byId(id) ?? {}, state);
  if (focused) byId(focused)?.focus({ preventScroll: true });
}

export async function ask(url, options = {}) {
  const response = await fetch(url, { ...options, headers: { Accept: "application/json" } });
  // A reader who has lost access should not go on seeing what the page holds.
  if (!options.method && [401, 404].includes(response.status)) location.reload();
  return { ok: response.ok, ...(await response.json()) };
}

function step(direction) {
  const stops = [...document.querySelectorAll("[data-step]")];
  const here = stops.indexOf(document.activeElement.closest("[data-step]"));
  (here < 0 ? stops.at(direction > 0 ? 0 : -1) : stops[here + direction])?.focus();
}

document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  if (event.ctrlKey || event.metaKey || event.altKey) {
    if (key === "Enter" && target.matches("textarea")) target.form.requestSubmit();
  } else if (target.matches("input:not([type=range]), textarea, select")) {
    if (key === "Escape") target.blur();
  } else if (key === "j" || key === "k") {
    step(key === "j" ? 1 : -1);
  } else {
    const wanted = [...document.querySelectorAll("[data-key]")].find((field) => field.dataset.key === key);
    if (wanted) event.preventDefault();
    wanted?.focus();
  }
});

document.addEventListener("change", async ({ target }) => {
  const id = target.dataset.refreshes;
  if (!id) return;
  const { value } = target;
  const response = await fetch(`?${new URLSearchParams({ [target.name]: value })}`);
  const fresh = parse(await response.text()).getElementById(id);
  if (fresh && target.value === value) byId(id).replaceWith(fresh);
});

// A second click would add the same task twice.
byId("task")?.addEventListener("submit", ({ target }) => {
  target.querySelector("button").disabled = true;
  addEventListener("pageshow", () => (target.querySelector("button").disabled = false), { once: true });
});

showTimes(document);
setInterval(() => showTimes(document, "time:not([data-shown=clock])"), 1000);
