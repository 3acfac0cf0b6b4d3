// Draws only what the screen can show, and again after each zoom, so that hours open at once.
const data = JSON.parse(document.getElementById("data").textContent);
const chart = document.getElementById("timeline");
const UNKNOWN = 255, COLUMNS = 1200;
const COLOURS = {
  blink: "#1f62b5", long_closure: "#b9281e", yawn: "#7b4bb3", nod: "#a86400", look_away: "#16808a", unseen: "#8a94a0",
  microsleep: "#e0621d", sleep: "#b9281e", unresponsive: "#5e0f0a", drowsy: "#a86400", distracted: "#16808a", fault: "#5d6977",
};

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

function spans(kind, [fromMs, toMs]) {
  const x = [], times = events[kind], columnMs = (toMs - fromMs) / COLUMNS;
  for (let at = 0; at < times.length; at += 2) {
    const startMs = times[at] * 1000, endMs = Math.max(times[at + 1] * 1000, startMs + 1.5 * columnMs);
    if (endMs < fromMs || startMs > toMs) continue;
    if (startMs <= x.at(-2)) x[x.length - 2] = Math.max(endMs, x.at(-2));
    else x.push(startMs, endMs, null);
  }
  return { x, y: x.map((time) => (time === null ? null : kind.replace("_", " "))) };
}

function windowed(name, scale) {
  const { start_s: starts, end_s: ends } = data.windows;
  const x = ends.flatMap((end, at) => [1000 * Math.max(starts[at], ends[at - 1] ?? 0), 1000 * end]);
  return { x, y: data.windows[name].flatMap((value) => Array(2).fill(value === null ? null : value * scale)) };
}

const line = (row, name, color, points, width = 1.3) => ({ ...points, name, yaxis: `y${row}`, mode: "lines", line: { color, width } });
const kinds = Object.keys(events);
const rows = [
  [0.07, { title: "Alerts", showticklabels: false, showgrid: false }],
  [0.22, { title: "Eyes open", range: [-0.03, 1.05], tickformat: ".0%" }],
  [0.11, { title: "Mouth", rangemode: "tozero", autorangeoptions: { include: 0.7 } }],
  [0.15, { title: "", type: "category", categoryarray: kinds.map((kind) => kind.replace("_", " ")), range: [kinds.length - 0.5, -0.5] }],
  [0.11, { title: "PERCLOS", ticksuffix: "%", rangemode: "tozero", autorangeoptions: { include: 16 } }],
  [0.11, { title: "AECS", ticksuffix: " ms", rangemode: "tozero", autorangeoptions: { include: 100 } }],
  [0.11, { title: "Drowsiness", range: [-0.05, 1.05] }],
  [0.11, { title: "Coverage", range: [-5, 105], ticksuffix: "%" }],
];
const layout = {
  showlegend: false, hovermode: "x", dragmode: "zoom", margin: { l: 96, r: 12, t: 4, b: 36 },
  font: { family: "system-ui, sans-serif", size: 12, color: "#1c2530" },
  xaxis: { type: "date", anchor: `y${rows.length}`, hoverformat: "%H:%M:%S.%L", gridcolor: "#eef0f3", minallowed: whole[0], maxallowed: whole[1],
    tickformatstops: [{ dtickrange: [null, 999], value: "%H:%M:%S.%L" }, { dtickrange: [999, null], value: elapsedMs < 864e5 ? "%H:%M:%S" : "day %-d %H:%M" }] },
  shapes: [{ type: "line", xref: "paper", x0: 0, x1: 1, yref: "y2", y0: data.shutLevel, y1: data.shutLevel, line: { color: "#b9281e", width: 1, dash: "dot" } }],
};
let top = 1;
rows.forEach(([height, axis], at) => {
  layout[`yaxis${at ? at + 1 : ""}`] = { fixedrange: true, zeroline: false, gridcolor: "#e6e9ee", ...axis, title: { text: axis.title }, domain: [top - height + 0.022, top] };
  top -= height;
});

// Plotly reads numbers on a date axis as local time; text is taken as it stands.
const asDate = (timeMs) => (timeMs === null ? null : new Date(timeMs).toISOString().slice(0, -1));
[layout.xaxis.minallowed, layout.xaxis.maxallowed] = whole.map(asDate);

function draw(range) {
  const shown = data.alerts.filter(([timeS]) => timeS * 1000 >= range[0] && timeS * 1000 <= range[1]);
  const traces = [
    { x: shown.map(([timeS]) => timeS * 1000), y: shown.map(() => 0), hovertext: shown.map(([, kind, why]) => `${kind}: ${why}`), hoverinfo: "text",
      mode: "markers", marker: { symbol: "triangle-down", size: 13, color: shown.map(([, kind]) => COLOURS[kind]) } },
    line(2, "eyes", COLOURS.blink, envelope(eye, range)),
    line(3, "mouth", COLOURS.yawn, envelope(mouth, range)),
    ...kinds.map((kind) => ({ ...line(4, kind, COLOURS[kind], spans(kind, range), 10), hoverinfo: "skip" })),
    line(5, "PERCLOS", COLOURS.sleep, windowed("perclos", 100), 2),
    line(6, "AECS", COLOURS.look_away, windowed("aecs_s", 1000), 2),
    line(7, "drowsiness", COLOURS.drowsy, windowed("drowsiness", 1), 2),
    line(8, "coverage", COLOURS.fault, windowed("coverage", 100), 2),
  ].map((trace) => ({ ...trace, x: trace.x.map(asDate) }));
  const xaxis = { ...layout.xaxis, range: range.map(asDate), autorange: false };
  return Plotly.react(chart, traces, { ...layout, xaxis }, { responsive: true, displayModeBar: false, doubleClick: false });
}

await draw(whole);
chart.on("plotly_relayout", (change) => {
  if (change["xaxis.range[0]"]) draw([0, 1].map((end) => Date.parse(`${change[`xaxis.range[${end}]`].replace(" ", "T")}Z`) || whole[end]));
});
chart.on("plotly_doubleclick", () => draw(whole));
for (const button of document.querySelectorAll("[data-time-s]")) {
  const timeMs = button.dataset.timeS * 1000;
  button.onclick = () => draw([Math.max(whole[0], timeMs - 10000), Math.min(whole[1], timeMs + 10000)]).then(() => chart.scrollIntoView());
}
document.body.dataset.ready = "true";
