// Asks again only when an answer has come, so a slow link shows fewer updates, never old ones.
const { meanings, traceS, shutLevel } = JSON.parse(document.getElementById("constants").textContent);
const byId = (id) => document.getElementById(id);
const PATIENCE_MS = 3000;
const DANGER = ["unresponsive", "sleep", "microsleep"];
const STATES = {
  learning: ["clear", "Learning"], watching: ["clear", "Watching"], unseen: ["unknown", "Unseen"],
  no_picture: ["unknown", "No picture"], parked: ["unknown", "Parked"], stopped: ["unknown", "Stopped"],
};
const FIGURES = {
  perclos: (share) => `${(100 * share).toFixed(1)}%`,
  aecs_s: (seconds) => `${(1000 * seconds).toFixed(0)} ms`,
  yawns_per_min: (rate) => rate.toFixed(1),
  blinks_per_min: (rate) => rate.toFixed(0),
  drowsiness: (score) => score.toFixed(2),
  coverage: (share) => `${(100 * share).toFixed(0)}%`,
};
let trace = [], runId = null, statusId = null, statusAtMs = performance.now();

const element = (tag, ...children) => {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
};

function showVerdict(level, headline, detail) {
  byId("verdict").className = `verdict ${level}`;
  byId("headline").textContent = headline;
  byId("detail").textContent = detail;
}

function showFigures(status) {
  for (const [name, format] of Object.entries(FIGURES)) {
    byId(name).textContent = status?.[name] == null ? "–" : format(status[name]);
  }
  byId("learning").hidden = status?.state !== "learning";
  byId("learnt").value = status?.learnt ?? 0;
}

function showStatus(status, alerts) {
  const [kind] = status.standing;
  if (kind) {
    const reason = alerts.find((alert) => alert.kind === kind)?.reason ?? "";
    showVerdict(DANGER.includes(kind) ? "danger" : "warning", kind.toUpperCase(), reason);
  } else {
    showVerdict(...STATES[status.state], meanings[status.state]);
  }
  showFigures(status);
  const health = [
    status.fps != null && `${status.fps.toFixed(0)} frames a second`,
    `${status.dropped_frames} dropped`,
    status.latency_p99_ms != null && `decisions within ${status.latency_p99_ms.toFixed(0)} ms`,
    status.speed_kmh != null && `${status.speed_kmh.toFixed(0)} km/h`,
    status.undelivered != null && `${status.undelivered} messages undelivered`,
  ];
  byId("health").textContent = health.filter(Boolean).join(" · ");
  const problems = Object.entries(status.problems).map(([part, what]) => `${part}: ${what}`);
  if (status.faces > 1) problems.push(`${status.faces} faces are in view. If the mask is not on the driver, start with --seat.`);
  byId("problems").replaceChildren(...problems.map((text) => element("li", text)));
}

function showAlerts(alerts) {
  const rows = alerts.map(({ utc, kind, reason }) => [new Date(utc).toLocaleTimeString(), kind, reason]);
  byId("alerts").replaceChildren(...rows.map((cells) => element("tr", ...cells.map((cell) => element("td", cell)))));
  byId("no-alerts").hidden = alerts.length > 0;
}

function showTraces() {
  const nowS = trace.at(-1)?.[0] ?? 0;
  trace = trace.filter(([timeS]) => nowS - timeS <= traceS);
  const x = trace.map(([timeS]) => timeS - nowS);
  const line = (column, yaxis, color) => ({ x, y: trace.map((row) => row[column]), yaxis, mode: "lines", line: { color, width: 1.5 } });
  const axis = { zeroline: false, gridcolor: "#e6e9ee" };
  return Plotly.react("traces", [line(1, "y", "#1f62b5"), line(2, "y2", "#7b4bb3")], {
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
  if (!answer.ok) throw new Error(`${path}: ${answer.status}`);
  return answer;
}

async function updateState() {
  const { status, alerts, trace: fresh } = await (await ask(`state?after_s=${trace.at(-1)?.[0] ?? -1}`)).json();
  if (!status) return;
  if (status.id !== statusId) [statusId, statusAtMs] = [status.id, performance.now()];
  if (performance.now() - statusAtMs > PATIENCE_MS) throw new Error("the monitor has hung");
  const [run] = status.id.split("-");
  trace = runId === null || run === runId ? trace.concat(fresh) : [];
  runId = run;
  showStatus(status, alerts);
  showAlerts(alerts);
  await showTraces();
}

async function updatePicture() {
  const answer = await ask("picture.jpg");
  showPicture(answer.status === 204 ? null : await answer.blob());
}

// A page that has lost its monitor must not go on saying that all is well.
function showLost() {
  showVerdict("unknown", "No connection", "The monitor does not answer, so the driver's state is unknown.");
  showFigures(null);
  byId("health").textContent = "";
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
