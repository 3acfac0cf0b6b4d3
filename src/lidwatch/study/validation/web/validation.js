const ALERT = "#1f62b5", DROWSY = "#c4501b", FAINT = "#b4bcc6";
const SCORE_AXIS = { title: { text: "Drowsiness score" }, range: [-0.02, 1.02], zeroline: false };

// Plotly reads tags in text, and people's names are the user's.
const asText = (text) => text.replace(/[&<>]/g, (sign) => `&#${sign.charCodeAt(0)};`);

// Fixed axes leave dragging to the page, which a phone needs for scrolling.
function plot(id, traces, { xaxis, yaxis, ...layout }) {
  return Plotly.newPlot(id, traces, {
    margin: { t: 10, r: 10, b: 45, l: 55 }, dragmode: false, font: { family: "system-ui, sans-serif" },
    legend: { orientation: "h", x: 0, y: 1.02, yanchor: "bottom" },
    xaxis: { ...xaxis, fixedrange: true }, yaxis: { ...yaxis, fixedrange: true }, ...layout,
  }, { responsive: true, displayModeBar: false });
}

if (CHARTS.classes) {
  const bars = CHARTS.classes.map((own, place) => ({ ...own, type: "bar", marker: { color: [ALERT, DROWSY][place] }, hoverinfo: "y" }));
  await plot("classes", bars, { xaxis: SCORE_AXIS, yaxis: { title: { text: "Share of such epochs" }, tickformat: ".0%" } });
}
if (CHARTS.outcome) {
  const { name, points } = CHARTS.outcome;
  const columns = (own) => ({ x: own.map(({ x }) => x), y: own.map(({ y }) => y) });
  const lines = [...new Set(points.map(({ person }) => person))].map((person, place) => ({
    ...columns(points.filter((own) => own.person === person).sort((a, b) => a.x - b.x)),
    mode: "lines", line: { color: FAINT, width: 1 }, hoverinfo: "skip", name: "One person", showlegend: !place, legendrank: 2000,
  }));
  const dots = [[true, "Rested", ALERT, "circle"], [false, "Deprived", DROWSY, "diamond"]].map(([isRested, label, color, symbol]) => {
    const own = points.filter(({ rested }) => rested === isRested);
    return {
      ...columns(own), name: label, mode: "markers", marker: { color, symbol, size: 8 },
      text: own.map(({ person, session }) => asText(`${person} / ${session}`)), hovertemplate: "%{text}: %{x:.2f}, %{y:.3g}<extra></extra>",
    };
  });
  await plot("outcome", [...lines, ...dots], { xaxis: SCORE_AXIS, yaxis: { title: { text: name } } });
}
if (CHARTS.pairs.length) {
  const lines = CHARTS.pairs.map((y) => ({ x: ["Rested", "Deprived"], y, line: { color: ALERT, width: 1 }, opacity: 0.6, hoverinfo: "y" }));
  await plot("pairs", lines, { showlegend: false, yaxis: { title: { text: "Mean drowsiness score" }, rangemode: "tozero" } });
}
for (const [name, own] of Object.entries(CHARTS.curves)) {
  const chance = { x: [0, 1], y: [0, 1], name: "Chance", mode: "lines", line: { color: FAINT, dash: "dot", width: 1 }, hoverinfo: "skip" };
  await plot(`roc-${name}`, [...own.map((curve, place) => ({ ...curve, mode: "lines", line: { width: place ? 1.2 : 3 } })), chance], {
    xaxis: { title: { text: "Share of alert epochs flagged" }, range: [-0.01, 1], tickformat: ".0%" },
    yaxis: { title: { text: "Share of drowsy epochs flagged" }, range: [0, 1.01], tickformat: ".0%" },
  });
}
document.body.dataset.ready = "true";
