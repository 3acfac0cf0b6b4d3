// One episode at a time: its clip, its eye trace, and the reviewer's decision.

import { ask, pause, Unsent } from "./unsent.js";

const SETTLE_MS = 300; // a key that is struck twice must not decide the next episode too
const KEYS = {
  t: "true",
  f: "false",
  u: "unsure",
  z: "undo",
  r: "replay",
  arrowleft: "back",
  arrowright: "on",
};
const TRACE_IS_NO_PROOF =
  "The trace is what the tracker read, so it cannot show that the tracker was right. " +
  "If you cannot tell, choose Unsure.";
const $ = (id) => document.getElementById(id);

const episodes = new Map(); // by key, in order; `judgement` is the server's
let done = []; // this tab's decisions, for undo
const unsent = new Unsent((key) => episodes.has(key), hear, draw);
let shown = null; // { key, sawClip, isReady, trace }
let answers = 0;
let drawnConflicts = [];

function element(name, properties, ...children) {
  const made = Object.assign(document.createElement(name), properties);
  made.append(...children);
  return made;
}

const judgementOf = (key) => unsent.about(key)?.judgement ?? episodes.get(key).judgement;
const nameOf = ({ kind, device, started }) => `${kind} on ${device} at ${started}`;

function hear(key, judgement) {
  episodes.get(key).judgement = judgement;
  answers += 1;
}

/** Fetch what other tabs decided. It never changes which episode is shown. */
async function refresh() {
  const answersBefore = answers;
  const [status, overview] = await ask("/api/episodes");
  if (status !== 200) return overview.detail;
  if (answers !== answersBefore) return refresh(); // an answer overtook it
  const isFirst = !episodes.size;
  for (const episode of overview.episodes) {
    if (isFirst) episodes.set(episode.key, { ...episode, row: rowOf(episode) });
    else if (episodes.has(episode.key)) episodes.get(episode.key).judgement = episode.judgement;
  }
  if (isFirst) for (const { row } of episodes.values()) $("list").append(row);
  $("left-out").hidden = !overview.left_out.length;
  $("causes").replaceChildren(...overview.left_out.map((text) => element("li", {}, text)));
  unsent.adopt();
  draw();
}

function rowOf({ key, kind, device, started }) {
  const words = [
    element("b", {}, kind),
    element("em"),
    element("small", {}, `${device} · ${started}`),
  ];
  return element("button", { onclick: () => show(key) }, ...words);
}

function nextUnreviewed() {
  const keys = [...episodes.keys()];
  const at = keys.indexOf(shown?.key) + 1;
  return [...keys.slice(at), ...keys.slice(0, at)].find((key) => judgementOf(key) === "unreviewed");
}

async function show(key) {
  const own = (shown = key ? { key, sawClip: false, isReady: false } : null);
  const video = element("video", {
    id: "clip",
    muted: true,
    loop: true,
    controls: true,
    playsInline: true,
    hidden: true,
  });
  $("clip").removeAttribute("src");
  $("clip").load(); // lets go of the connection
  $("clip").replaceWith(video);
  for (const id of ["no-clip", "means-true", "means-false", "place", "trace"])
    $(id).replaceChildren();
  draw();
  if (!own) return;
  const { kind, device, started, length, row } = episodes.get(key);
  $("kind").textContent = kind;
  $("facts").textContent = [device, length].filter(Boolean).join(" · ");
  $("started").textContent = started;
  $("list").scrollTop = row.offsetTop - $("list").clientHeight / 2;

  let [status, details] = await ask(`/api/episodes/${key}`);
  while (status !== 200 && shown === own) {
    $("no-clip").textContent = details.detail;
    await pause();
    [status, details] = await ask(`/api/episodes/${key}`);
  }
  if (shown !== own) return;
  if (details.speed_kmh !== null) $("facts").append(` · ${Math.round(details.speed_kmh)} km/h`);
  $("means-true").textContent = details.true;
  $("means-false").textContent = details.false;
  $("place").textContent = details.place;
  own.trace = details.trace;

  const present = (lack) => {
    if (shown !== own) return;
    own.sawClip = !(video.hidden = Boolean(lack));
    $("no-clip").textContent = lack && `${lack} ${TRACE_IS_NO_PROOF}`;
    drawTrace();
    setTimeout(() => ((own.isReady = true), draw()), SETTLE_MS);
  };
  if (!details.has_clip) return present("This episode has no clip.");
  video.onloadeddata = () => present("");
  video.onerror = () => present("This episode's clip cannot be played.");
  Object.assign(video, { autoplay: true, src: `/api/episodes/${key}/clip` });
}

function drawTrace() {
  if (!shown?.trace) return;
  const { from_s, to_s, end_s, shut_level, points, problem } = shown.trace;
  const { width, height } = $("trace").getBoundingClientRect();
  const x = (time_s) => 40 + ((time_s - from_s) / (to_s - from_s)) * (width - 56);
  const y = (openness) => 4 + (1 - Math.min(Math.max(openness, 0), 1.25) / 1.25) * (height - 26);
  const add = (name, attributes, text = "") => {
    const made = document.createElementNS($("trace").namespaceURI, name);
    for (const pair of Object.entries(attributes)) made.setAttribute(...pair);
    made.textContent = text;
    $("trace").append(made);
  };
  $("trace").replaceChildren();
  add("rect", {
    x: x(0),
    y: y(2),
    width: Math.max(x(Math.min(end_s, to_s)) - x(0), 2),
    height: y(0) - y(2),
  });
  for (const [level, word] of [
    [1, "open"],
    [shut_level, "shut"],
  ]) {
    add("line", { x1: x(from_s), x2: x(to_s), y1: y(level), y2: y(level) });
    add("text", { x: 0, y: y(level) + 4 }, word);
  }
  const step_s = [1, 2, 5, 10, 20].find((own) => x(own) - x(0) > 48) ?? 30;
  for (let at_s = Math.ceil(from_s / step_s) * step_s; at_s <= to_s; at_s += step_s)
    add("text", { x: x(at_s), y: height - 4, "text-anchor": "middle" }, `${at_s} s`);
  const steps = points.map(([time_s, openness], at) =>
    openness === null
      ? ""
      : `${at && points[at - 1][1] !== null ? "L" : "M"}${x(time_s)},${y(openness)}`,
  );
  add("path", { d: steps.join("") });
  if (problem) $("place").textContent = problem;
}

function draw() {
  const counts = { true: 0, false: 0, unsure: 0, unreviewed: 0 };
  for (const [key, { row }] of episodes) {
    const judgement = judgementOf(key);
    const look = `${judgement}${key === shown?.key ? " shown" : ""}`;
    counts[judgement] += 1;
    if (row.className !== look) [row.className, row.children[1].textContent] = [look, judgement];
  }
  const reviewed = episodes.size - counts.unreviewed;
  Object.assign($("progress"), { max: episodes.size || 1, value: reviewed });
  $("tally").textContent =
    `${reviewed} of ${episodes.size} reviewed: ${counts.true} true, ${counts.false} false, ${counts.unsure} unsure`;
  $("episode").hidden = !shown;
  $("ending").hidden = Boolean(shown);
  $("ending-words").textContent = !episodes.size
    ? "There is no episode to review."
    : counts.unreviewed
      ? "Choose an episode from the list."
      : "Every episode is reviewed.";
  for (const judgement of ["true", "false", "unsure"]) {
    $(judgement).disabled = !shown?.isReady;
    $(judgement).ariaPressed = Boolean(shown) && judgementOf(shown.key) === judgement;
  }
  $("undo").disabled = !done.length;
  drawSaving();
}

function drawSaving() {
  const conflicts = unsent.all.filter((own) => own.theirs);
  const waiting = unsent.all.length - conflicts.length;
  $("saving").className = unsent.trouble || conflicts.length ? "trouble" : "faint";
  if (waiting && unsent.trouble)
    $("saving").textContent =
      `${waiting} not saved yet, and kept in this browser. ${unsent.trouble}`;
  else
    $("saving").textContent = waiting
      ? "Saving…"
      : conflicts.length
        ? "Not saved. Choose what to keep."
        : "All decisions are saved.";
  if (
    conflicts.length === drawnConflicts.length &&
    conflicts.every((own) => drawnConflicts.includes(own))
  )
    return;
  drawnConflicts = conflicts;
  $("conflicts").replaceChildren(...conflicts.map(conflictRow));
}

function conflictRow(decision) {
  const { key, judgement, saw_clip, theirs } = decision;
  const choice = (text, settle) => {
    const onclick = (click) => {
      if (click.detail > 1) return; // a double click must not answer the row that moves up
      done = done.filter((own) => own.key !== key);
      settle();
      draw();
    };
    return element("button", { onclick }, text);
  };
  return element(
    "section",
    {},
    `You chose ${judgement} for the ${nameOf(episodes.get(key))}, but another tab had made it ${theirs}. `,
    choice("Use mine", () => record({ key, before: theirs, judgement, saw_clip })),
    " ",
    choice("Keep theirs", () => unsent.drop(decision)),
  );
}

function record(decision) {
  done.push(decision);
  unsent.put(decision);
}

function decide(judgement) {
  if (!shown?.isReady) return;
  const { key, sawClip } = shown;
  record({ key, before: judgementOf(key), judgement, saw_clip: sawClip });
  show(nextUnreviewed());
}

function undo() {
  const last = done.pop();
  if (!last) return;
  const refused = unsent.all.find((own) => own.key === last.key && own.theirs);
  if (refused) unsent.drop(refused);
  else unsent.put({ ...last, before: last.judgement, judgement: last.before });
  show(last.key);
}

function step(by) {
  const keys = [...episodes.keys()];
  const at = shown ? keys.indexOf(shown.key) + by : Math.min(by, 0);
  show(keys.at(at % keys.length));
}

const actions = {
  true: () => decide("true"),
  false: () => decide("false"),
  unsure: () => decide("unsure"),
  undo,
  back: () => step(-1),
  on: () => step(1),
  replay: () =>
    Object.assign($("clip"), { currentTime: 0 })
      .play()
      .catch(() => {}),
};
for (const [id, action] of Object.entries(actions)) {
  const mayRepeat = ["back", "on"].includes(id);
  $(id).onclick = (click) => {
    if (click.detail) $(id).blur(); // or the space bar would press it again, on the next episode
    if (click.detail < 2 || mayRepeat) action();
  };
}
addEventListener(
  "keydown",
  (event) => {
    const name = KEYS[event.key.toLowerCase()];
    const isChord =
      event.altKey || ((event.ctrlKey || event.metaKey) && (name !== "undo" || event.shiftKey));
    if (!name || isChord) return;
    event.preventDefault();
    if (!event.repeat) actions[name]();
  },
  { capture: true },
);
addEventListener("resize", drawTrace);

for (let trouble; (trouble = await refresh()); await pause()) $("saving").textContent = trouble;
addEventListener("focus", refresh);
show(nextUnreviewed());
