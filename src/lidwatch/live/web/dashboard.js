// Asks again only when an answer has come, so a slow link shows fewer updates, never old ones.
const traceS = Number(document.getElementById("traces").dataset.lengthS);
const byId = (id) => document.getElementById(id);
const PATIENCE_MS = 3000;
const LOST = {
  level: "stopper", headline: "No connection",
  detail: "The monitor does not answer, so the driver's state is unknown. This page reconnects by itself.",
};
const SHUT_OUT = {
  level: "stopper", headline: "No access",
  detail: "The monitor has a new token, so the driver's state is unknown. Open the address that it printed.",
};
const FIGURES = {
  perclos: (share) => `${(100 * share).toFixed(1)}%`,
  aecs_s: (seconds) => `${(1000 * seconds).toFixed(0)} ms`,
  yawns_per_min: (rate) => rate.toFixed(1),
  blinks_per_min: (rate) => rate.toFixed(0),
  drowsiness: (score) => score.toFixed(2),
  coverage: (share) => `${(100 * share).toFixed(0)}%`,
};
let trace = [], runId = null;

const element = (tag, ...children) => {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
};

// Only on a change, so that a screen reader does not start again and a selection lasts.
const shown = new Map();
function showList(id, items, toElement) {
  const text = JSON.stringify(items);
  if (shown.get(id) !== text) byId(id).replaceChildren(...items.map(toElement));
  shown.set(id, text);
}

function showBanners(banners) {
  showList("banners", banners, ({ level, headline, detail }) => {
    const banner = element("section", element("h2", headline), element("p", detail));
    banner.className = `verdict ${level}`;
    return banner;
  });
  document.title = [banners[0].headline, byId("device").textContent, "lidwatch"].filter(Boolean).join(" · ");
}

function showFigures(status) {
  for (const [name, format] of Object.entries(FIGURES)) {
    byId(name).textContent = status?.[name] == null ? "–" : format(status[name]);
  }
  byId("learning").hidden = status?.state !== "learning";
  byId("learnt").value = status?.learnt ?? 0;
}

function showHealth(status, problems) {
  const health = status ? [
    status.fps != null && `${status.fps.toFixed(0)} frames a second`,
    `${status.dropped_frames} dropped`,
    status.latency_p99_ms != null && `decisions within ${status.latency_p99_ms.toFixed(0)} ms`,
    status.speed_kmh != null && `${status.speed_kmh.toFixed(0)} km/h`,
    status.undelivered != null && `${status.undelivered} messages undelivered`,
    status.free_disk_mb != null && `${(status.free_disk_mb / 1000).toFixed(1)} GB free`,
    `lidwatch ${status.version}`,
    `settings ${status.settings_digest}`,
  ] : [];
  byId("health").textContent = health.filter(Boolean).join(" · ");
  const crowd = status?.faces > 1 ? [`${status.faces} faces are in view. If the mask is not on the driver, start with --seat.`] : [];
  showList("problems", [...problems, ...crowd], (text) => element("li", text));
  byId("failing").hidden = !byId("problems").children.length;
}

function showAlerts(alerts) {
  const rows = alerts.map(({ utc, kind, reason }) => [new Date(utc).toLocaleTimeString(), kind, reason]);
  showList("alerts", rows, (cells) => element("tr", ...cells.map((cell) => element("td", cell))));
  byId("no-alerts").hidden = alerts.length > 0;
}

function showTraces(shutLevel) {
  const nowS = trace.at(-1)?.[0] ?? 0;
  trace = trace.filter(([timeS]) => nowS - timeS <= traceS);
  const x = trace.map(([timeS]) => timeS - nowS);
  const line = (column, yaxis, color) => ({ x, y: trace.map((row) => row[column]), yaxis, mode: "lines", line: { color, width: 1.5 } });
  const axis = { zeroline: false, gridcolor: "#e6e9ee" };
  // The chart's library is large, and the banners do not wait for it.
  return window.Plotly?.react("traces", [line(1, "y", "#1f62b5"), line(2, "y2", "#7b4bb3")], {
    showlegend: false, margin: { l: 56, r: 12, t: 4, b: 24 }, font: { family: "system-ui, sans-serif", size: 12 },
    xaxis: { ...axis, range: [-traceS, 0], ticksuffix: " s", anchor: "y2" },
    yaxis: { ...axis, title: { text: "Eyes open" }, range: [-0.03, 1.05], tickformat: ".0%", domain: [0.38, 1] },
    yaxis2: { ...axis, title: { text: "Mouth" }, range: [-0.03, 1], domain: [0, 0.32] },
    shapes: [{ type: "line", xref: "paper", x0: 0, x1: 1, y0: shutLevel, y1: shutLevel, line: { color: "#b9281e", width: 1, dash: "dot" } }],
  }, { staticPlot: true, responsive: true });
}

function showPicture(blob) {
  const picture = byId("picture"), before = picture.src;
  if (blob) picture.src = URL.createObjectURL(blob);
  URL.revokeObjectURL(before);
  picture.hidden = !blob;
  byId("blank").hidden = Boolean(blob);
}

async function ask(path) {
  const answer = await fetch(path, { signal: AbortSignal.timeout(PATIENCE_MS) });
  if (!answer.ok) throw new Error(path, { cause: answer.status });
  return answer;
}

async function updateState() {
  const state = await (await ask(`state?after_s=${trace.at(-1)?.[0] ?? -1}`)).json();
  const run = state.status?.id.split("-")[0] ?? null;
  trace = run && run === runId ? trace.concat(state.trace) : [];
  runId = run;
  byId("device").textContent = state.device;
  byId("source").textContent = state.source;
  showBanners(state.banners);
  showFigures(state.status);
  showHealth(state.status, state.problems);
  showAlerts(state.alerts);
  await showTraces(state.shut_level);
}

async function updatePicture() {
  const answer = await ask("picture.jpg");
  showPicture(answer.status === 204 ? null : await answer.blob());
}

// A page that has lost its monitor must not go on saying that all is well.
function showLost(error) {
  showBanners([error.cause === 401 ? SHUT_OUT : LOST]);
  showFigures(null);
  showHealth(null, []);
  trace = [];
  showTraces(0);
}

async function keep(update, onFailure, everyMs) {
  for (;;) {
    if (!document.hidden) await update().catch(onFailure);
    await new Promise((resolve) => setTimeout(resolve, everyMs));
  }
}

history.replaceState(null, "", location.pathname); // the token is in a cookie by now
keep(updateState, showLost, 200);
keep(updatePicture, () => showPicture(null), 100);
