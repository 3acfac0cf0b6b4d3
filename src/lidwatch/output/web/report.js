// Draws only what the screen can show, and again after each zoom, so that hours open at once.
const data = JSON.parse(document.getElementById("data").textContent);
const chart = document.getElementById("timeline");
const UNKNOWN = 255, COLUMNS = 1200;
const COLOURS = {
  blink: "#1f62b5", long_closure: "#b9281e", yawn: "#7b4bb3", nod: "#a86400", look_away: "#16808a", unseen: "#8a94a0",
  microsleep: "#e0621d", sleep: "#b9281e", unresponsive: "#5e0f0a", drowsy: "#e6c27f", distracted: "#16808a", fault: "#5d6977",
};
const NAMES = { blink: "Blink", long_closure: "Long closure", yawn: "Yawn", nod: "Nod", look_away: "Look away", unseen: "Not seen" };

async function unpack(text, Type) {
  const packed = Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0));
  const stream = new Blob([packed]).stream().pipeThrough(new DecompressionStream("deflate"));
  return new Type(await new Response(stream).arrayBuffer());
}

let elapsedMs = 0;
const timesMs = Float64Array.from(await unpack(data.frames.stepsMs, Uint32Array), (step) => (elapsedMs += step));
const eye = await unpack(data.frames.eye, Uint8Array);
const mouth = await unpack(data.frames.mouth, Uint8Array);
const events = {};
for (const kind of Object.keys(COLOURS)) {
  if (data.events[kind]) events[kind] = await unpack(data.events[kind], Float64Array);
}
const whole = [timesMs[0], Math.max(elapsedMs, timesMs[0] + 1000)];
const holeMs = 250 * Number(data.frames.group);

// The lowest and highest value of each column of pixels: no blink is lost by thinning.
function envelope(values, [fromMs, toMs]) {
  const x = [], y = [], columnMs = (toMs - fromMs) / COLUMNS;
  let at = Math.max(0, timesMs.findIndex((time) => time >= fromMs) - 1);
  while (at < timesMs.length && !(timesMs[at - 1] > toMs)) {
    const startMs = timesMs[at], isAfterHole = startMs - timesMs[at - 1] > Math.max(holeMs, columnMs);
    let low = UNKNOWN, high = 0;
    do {
      if (values[at] !== UNKNOWN) [low, high] = [Math.min(low, values[at]), Math.max(high, values[at])];
    } while (timesMs[++at] < startMs + columnMs);
    const points = low === UNKNOWN ? [null] : low === high ? [low / 100] : [high / 100, low / 100];
    for (const point of isAfterHole ? [null, ...points] : points) x.push(startMs), y.push(point);
  }
  return { x, y };
}

function timestamp(timeMs) {
  const tenths = Math.round(timeMs / 100), minutes = Math.floor(tenths / 600);
  const hours = minutes < 60 ? minutes : `${Math.floor(minutes / 60)}:${String(minutes % 60).padStart(2, "0")}`;
  return `${hours}:${((tenths % 600) / 10).toFixed(1).padStart(4, "0")}`;
}
const during = (startMs, endMs) => `${timestamp(startMs)} to ${timestamp(endMs)}`;
const lasting = (name, startMs, endMs) => `${name}, ${((endMs - startMs) / 1000).toFixed(2)} s<br>${during(startMs, endMs)}`;

// Events closer than a column of pixels are one bar.
function spans(kind, [fromMs, toMs]) {
  const found = [], times = events[kind] ?? [], columnMs = (toMs - fromMs) / COLUMNS;
  for (let at = 0; at < times.length; at += 2) {
    const startMs = times[at] * 1000, endMs = times[at + 1] * 1000, last = found.at(-1);
    if (endMs < fromMs || startMs > toMs) continue;
    if (startMs <= last?.endMs + 2 * columnMs) Object.assign(last, { endMs: Math.max(endMs, last.endMs), count: last.count + 1 });
    else found.push({ startMs, endMs, count: 1 });
  }
  return found.map(({ startMs, endMs, count }) => ({
    startMs, endMs, text: count > 1 ? `${count} × ${NAMES[kind]}<br>${during(startMs, endMs)}` : lasting(NAMES[kind], startMs, endMs),
  }));
}

// Each bar has a height on its row, and is wide enough to be seen and pointed at.
function bars(row, name, items, [fromMs, toMs], style) {
  const widthsMs = items.map(({ startMs, endMs }) => Math.max(endMs - startMs, (toMs - fromMs) / 450));
  return { type: "bar", name, yaxis: AXES[row], x: items.map(({ startMs }, at) => startMs + widthsMs[at] / 2), width: widthsMs,
    hovertext: items.map(({ text }) => text), hoverinfo: "text", ...style };
}

// A window's bar covers the time that it adds to the one before, and tells all of its own.
function windowed(row, name, format, color, range) {
  const { start_s: starts, end_s: ends, [name]: values } = data.windows;
  const items = ends
    .map((end, at) => ({ startMs: 1000 * Math.max(starts[at], ends[at - 1] ?? 0), endMs: 1000 * end, value: values[at], at }))
    .filter(({ value }) => value !== null)
    .map((item) => ({ ...item, text: `${row} ${format(item.value)}<br>${during(1000 * starts[item.at], item.endMs)}` }));
  const width = items.map(({ startMs, endMs }) => endMs - startMs);
  return bars(row, row, items, range, { y: items.map(({ value }) => value), width, x: items.map(({ startMs }, at) => startMs + width[at] / 2),
    marker: { color, line: { color, width: 1 } } });
}

const isNarrow = chart.clientWidth < 600, isTouch = matchMedia("(pointer: coarse)").matches;
const kinds = Object.keys(events);
const ROWS = {
  Episodes: [0.07, { showticklabels: false, showgrid: false, range: [0, 1] }],
  Drowsiness: [0.12, { range: [0, 1.02], tickvals: [0, 0.5, 1] }],
  PERCLOS: [0.12, { tickformat: ".0%", nticks: 4, rangemode: "tozero", autorangeoptions: { include: 0.16 } }],
  AECS: [0.11, { nticks: 4, rangemode: "tozero", autorangeoptions: { include: 100 } }],
  Seen: [0.09, { range: [0, 1.02], tickformat: ".0%", tickvals: [0, 1] }],
  "Eyes open": [0.2, { range: [-0.03, 1.05], tickformat: ".0%", tickvals: [0, 0.5, 1] }],
  Mouth: [0.11, { nticks: 4, rangemode: "tozero", autorangeoptions: { include: 0.7 } }],
  Events: [0.18, { tickvals: kinds.map((_, at) => at), ticktext: kinds.map((kind) => isNarrow ? NAMES[kind].replace(" ", "<br>") : NAMES[kind]), range: [kinds.length - 0.5, -0.5], showgrid: false }],
};
const AXES = Object.fromEntries(Object.keys(ROWS).map((row, at) => [row, `y${at ? at + 1 : ""}`]));
const level = (row, y) => ({ type: "line", xref: "paper", x0: 0, x1: 1, yref: AXES[row], y0: y, y1: y, line: { color: "#b9281e", width: 1, dash: "dot" } });
const layout = {
  showlegend: false, barmode: "overlay", hovermode: "closest", dragmode: isTouch ? false : "zoom", margin: { l: isNarrow ? 52 : 88, r: 8, t: 4, b: 30 },
  font: { family: "system-ui, sans-serif", size: isNarrow ? 10 : 12, color: "#1c2530" }, annotations: [],
  xaxis: { type: "date", anchor: AXES.Events, hoverformat: "%H:%M:%S.%L", gridcolor: "#eef0f3", showgrid: true, nticks: isNarrow ? 4 : 12, tickangle: 0,
    tickformatstops: [{ dtickrange: [null, 999], value: "%-H:%M:%S.%L" }, { dtickrange: [999, null], value: elapsedMs < 864e5 ? "%-H:%M:%S" : "day %-d %H:%M" }] },
  shapes: [level("Eyes open", data.shutLevel), level("Drowsiness", data.drowsyLevel)],
};
let top = 1;
for (const [row, [height, axis]] of Object.entries(ROWS)) {
  const domain = [Math.max(top - height + 0.006, 0), top - 0.03];
  layout[AXES[row].replace("y", "yaxis")] = { fixedrange: true, zeroline: false, gridcolor: "#e6e9ee", ...axis, domain };
  layout.annotations.push({ text: `<b>${row}</b>${row === "AECS" ? " (ms)" : ""}`, xref: "paper", yref: "paper", x: 0, y: domain[1], xanchor: "left", yanchor: "bottom", showarrow: false });
  top -= height;
}

// Plotly reads numbers on a date axis as local time; text is taken as it stands.
const asDate = (timeMs) => (timeMs === null ? null : new Date(timeMs).toISOString().slice(0, -1));
[layout.xaxis.minallowed, layout.xaxis.maxallowed] = whole.map(asDate);
const percent = (share) => `${(100 * share).toFixed(1)}%`;
data.windows.aecs_ms = data.windows.aecs_s.map((value) => value && 1000 * value);
// The worst are drawn last, on top.
const episodes = data.episodes.map(([startS, endS, kind, title]) => ({ startMs: 1000 * startS, endMs: 1000 * endS, kind, text: lasting(title, 1000 * startS, 1000 * endS) })).reverse();
let shown = whole;

function draw([fromMs, toMs]) {
  const lengthMs = Math.min(Math.max(toMs - fromMs, 500), whole[1] - whole[0]);
  const startMs = Math.min(Math.max(fromMs, whole[0]), whole[1] - lengthMs), range = (shown = [startMs, startMs + lengthMs]);
  const line = (row, name, color, values) => ({ ...envelope(values, range), name, yaxis: AXES[row], mode: "lines", line: { color, width: 1.2 }, hovertemplate: "%{y}<br>%{x}<extra></extra>" });
  const band = (kind) => {
    const items = spans(kind, range);
    return bars("Eyes open", `${kind} band`, items, range, { y: items.map(() => 1.05), marker: { color: COLOURS[kind], opacity: 0.25 } });
  };
  const lane = (kind, at) => {
    const items = spans(kind, range);
    return bars("Events", kind, items, range, { base: at - 0.35, y: items.map(() => 0.7), marker: { color: COLOURS[kind] } });
  };
  const traces = [
    bars("Episodes", "episodes", episodes, range, { y: episodes.map(() => 1), marker: { color: episodes.map(({ kind }) => COLOURS[kind]) } }),
    line("Eyes open", "eyes", COLOURS.blink, eye),
    line("Mouth", "mouth", COLOURS.yawn, mouth),
    band("long_closure"), band("unseen"), ...kinds.map(lane),
    windowed("Drowsiness", "drowsiness", (score) => score.toFixed(2), "#d9a24a", range),
    windowed("PERCLOS", "perclos", percent, "#e08a5c", range),
    windowed("AECS", "aecs_ms", (timeMs) => `${timeMs.toFixed(0)} ms`, "#6db0b6", range),
    windowed("Seen", "coverage", percent, "#b4bcc6", range),
  ].map((trace) => ({ ...trace, x: trace.x.length ? trace.x.map(asDate) : [null], y: trace.y.length ? trace.y : [null] }));
  const xaxis = { ...layout.xaxis, range: range.map(asDate), autorange: false, fixedrange: isTouch };
  return Plotly.react(chart, traces, { ...layout, xaxis }, { responsive: true, displayModeBar: false, doubleClick: false });
}

await draw(whole);
chart.on("plotly_relayout", (change) => {
  if (change["xaxis.range[0]"]) draw([0, 1].map((end) => Date.parse(`${change[`xaxis.range[${end}]`].replace(" ", "T")}Z`) || whole[end]));
});
chart.on("plotly_doubleclick", () => draw(whole));
for (const [id, [from, to]] of Object.entries({ earlier: [-0.5, 0.5], later: [0.5, 1.5], closer: [1 / 3, 2 / 3], further: [-1, 2], everything: [-1e9, 1e9] })) {
  document.getElementById(id).onclick = () => draw([from, to].map((share) => shown[0] + share * (shown[1] - shown[0])));
}
for (const button of document.querySelectorAll("[data-from-s]")) {
  const { fromS, toS } = button.dataset, marginS = Math.max(8, (toS - fromS) / 10);
  button.onclick = () => draw([1000 * (fromS - marginS), 1000 * (Number(toS) + marginS)]).then(() => chart.scrollIntoView());
}
document.body.dataset.ready = "true";
