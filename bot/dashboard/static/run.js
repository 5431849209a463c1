// A run's page: follows the run over a socket, replays it, and sends its controls.

import { ask, byId, replace, sleep } from "./page.js";

const SHUT_OUT = 4403;
const LONGEST_RETRY_MS = 8000;
const NOTICE_MS = 5000;
const PLAY_STEP_MS = 250;
const PLAY_STEPS = 240;
const LATER_EVENTS = 100;

const run = byId("run");
const { here, tab } = run.dataset;
const stream = tab === "activity" ? await import("./stream.js") : null;
const scrubber = byId("scrubber");

let count = Number(run.dataset.count);
let isReplay = "replay" in run.dataset;
let awaitsNewRun = false;
let socket;
let noticeTimer;

function tell(text) {
  byId("notice").textContent = text;
  clearTimeout(noticeTimer);
  noticeTimer = setTimeout(() => (byId("notice").textContent = ""), NOTICE_MS);
}

function show(frame, options = { follow: stream?.isAtEnd() }) {
  for (const [id, html] of Object.entries(frame.parts)) replace(byId(id), html);
  if (awaitsNewRun && byId("newer")) location.assign(byId("newer").href);
  count = frame.count;
  if (!stream) return;
  fitStream();
  stream.show(frame, options);
  showPosition();
}

function connect(retryMs = 250) {
  const url = new URL(`${here}/live?tab=${tab}&after=${stream?.shown.at ?? count}`, location);
  url.protocol = url.protocol.replace("http", "ws");
  const mine = (socket = new WebSocket(url));
  mine.onmessage = ({ data }) => {
    if (socket !== mine) return;
    retryMs = 250;
    byId("offline").hidden = true;
    show(JSON.parse(data));
  };
  mine.onclose = async ({ code }) => {
    if (socket !== mine) return;
    if (code === SHUT_OUT) return location.reload();
    await sleep(retryMs);
    // A refused socket doesn't say why, and a plain request does.
    const answer = await ask(`${here}/frame?at=0`).catch(() => ({ ok: false }));
    if (socket !== mine) return;
    byId("offline").hidden = answer.ok && retryMs < 1000;
    connect(Math.min(retryMs * 2, LONGEST_RETRY_MS));
  };
}

document.addEventListener("submit", async (event) => {
  const form = event.target;
  if (!("control" in form.dataset)) return;
  event.preventDefault();
  if (form.ariaBusy) return;
  const body = new URLSearchParams(new FormData(form, event.submitter));
  form.ariaBusy = "true";
  const answer = await ask(here, { method: "POST", body }).catch(() => ({ notice: "Ralph does not answer." }));
  form.ariaBusy = null;
  tell(answer.notice);
  if (!answer.ok) return;
  if (body.has("text") && byId("message")) byId("message").value = "";
  awaitsNewRun = body.get("action") === "retry";
  if (answer.location) location.assign(answer.location);
  else if (isReplay) goTo(null);
});

// Replay. One request is under way at a time, and the newest wish wins.
let wish;
let seeking;

function goTo(at, options = { follow: true }) {
  wish = { at, options };
  isReplay = true;
  const old = socket;
  socket = null;
  old?.close();
  seeking ??= seek().finally(() => (seeking = null));
  return seeking;
}

async function seek() {
  for (let done; done !== wish; ) {
    const { at, options } = (done = wish);
    const frame = await ask(`${here}/frame?at=${at ?? ""}&after=${stream.shown.at}`).catch(() => ({ ok: false }));
    if (!frame.ok) {
      setPlaying(false);
      return tell(frame.notice ?? "Ralph does not answer.");
    }
    isReplay = at !== null || done !== wish;
    show(frame, options);
    if (options.follow) stream.mark(at ?? 0);
  }
  // Browsers limit how often the address may change.
  if (!isPlaying()) showAddress();
  if (!isReplay) connect();
}

let addressTimer;

function showAddress() {
  clearTimeout(addressTimer);
  addressTimer = setTimeout(() => history.replaceState(null, "", isReplay ? `${here}/events/${stream.shown.at}` : here), 300);
}

function showPosition() {
  const { at } = stream.shown;
  scrubber.max = count;
  if (!isReplay || wish?.at === at) scrubber.value = at;
  scrubber.style.setProperty("--played", `${(100 * scrubber.value) / (count || 1)}%`);
  const [position, total] = [at, count].map((number) => number.toLocaleString("en"));
  byId("position").textContent = isReplay ? `${position} / ${total}` : `${total} event${count === 1 ? "" : "s"}`;
  byId("latest").hidden = !isReplay;
  byId("later").hidden = !isReplay || at >= count || isPlaying();
}

// The stream takes the height that the rest of the page leaves, so the message box stays in sight.
function fitStream() {
  const box = byId("stream");
  const beside = box.getBoundingClientRect().top + scrollY + byId("composer").offsetHeight + 42;
  box.style.setProperty("--beside-stream", `${beside}px`);
}

const isPlaying = () => byId("play").ariaPressed === "true";
let plays = 0;

function setPlaying(playing) {
  byId("play").ariaPressed = String(playing);
  return ++plays;
}

async function play() {
  const turn = setPlaying(true);
  let at = isReplay && stream.shown.at < count ? stream.shown.at : 0;
  while (turn === plays && at < count) {
    at = Math.min(count, at + Math.ceil(count / PLAY_STEPS));
    await Promise.all([goTo(at), sleep(PLAY_STEP_MS)]);
  }
  if (turn === plays) stopAt(null);
}

function stopAt(at, options) {
  setPlaying(false);
  goTo(at, options);
}

if (stream) {
  scrubber.addEventListener("input", () => stopAt(scrubber.valueAsNumber < count ? scrubber.valueAsNumber : null));
  byId("play").addEventListener("click", () => (isPlaying() ? stopAt(wish.at) : play()));
  byId("latest").addEventListener("click", () => stopAt(null));
  byId("later").addEventListener("click", () => stopAt(Math.min(count, stream.shown.at + LATER_EVENTS), { follow: false }));
  byId("earlier").addEventListener("click", async () => {
    const frame = await ask(`${here}/frame?at=${stream.shown.first - 1}`).catch(() => ({ ok: false }));
    if (frame.ok) stream.showEarlier(frame);
    else tell(frame.notice ?? "Ralph does not answer.");
  });
  fitStream();
  showPosition();
  // The request is open while a run waits for approval, since its text is what has to be judged.
  if (!byId("request")?.open) stream.scrollToEnd();
  if (isReplay) stream.mark(stream.shown.at, { reveal: true });
}
if (!isReplay) connect();
