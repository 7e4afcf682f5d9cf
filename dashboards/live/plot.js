// Draws a page's charts. Their subject is in cool colours, and what is laid over it in warm ones.
import { byId, element } from "./dom.js";
import { bytes } from "./format.js";

const SUBJECT = ["#3fd6f2", "#6b9bff", "#b78cff"];
const OVERLAY = ["#ffb25c", "#ff8660", "#f7dc6f"];
const MUTED = "#8d9db1";
const GRID = "#1b2533";
const MOST_NINES = 5;

// Latency against the number of nines in the percentile, which gives the tail most of the room.
export function spectrum(buckets) {
  const total = buckets.reduce((sum, [, size]) => sum + size, 0);
  let below = 0;
  const points = buckets.map(([edge, size]) => {
    const x = -Math.log10(1 - below / total);
    below += size;
    return { x, y: edge / 1000 };
  });
  return points.filter(({ x, y }) => x <= MOST_NINES && y > 0);
}

const SECONDS = { format: (value) => `${Number(value.toFixed(1))} s` };
export const NINES = { format: (value) => `p${Number((100 - 100 / 10 ** value).toFixed(3))}`, step: 1 };

const sayIfEmpty = {
  id: "sayIfEmpty",
  afterDraw({ ctx, data, width, height }) {
    if (data.datasets.length > 0) return;
    Object.assign(ctx, { fillStyle: MUTED, textAlign: "center", font: `12px ${Chart.defaults.font.family}` });
    ctx.fillText("None measured", width / 2, height / 2);
  },
};

// Keeps the ticks of a logarithmic axis to 1, 2 and 5 times a power of ten, or just the powers if it is long.
export function thinTicks(axis) {
  const leading = axis.max / axis.min > 200 ? "1" : "125";
  const round = axis.ticks.filter(({ value }) => new RegExp(`^[${leading}]\\.0e`).test(value.toExponential(1)));
  if (round.length >= 2) axis.ticks = round;
}

// Ticks that are round in KiB and MiB.
function binaryTicks(axis) {
  const step = 2 ** Math.max(0, Math.ceil(Math.log2(axis.max / 4)));
  axis.ticks = Array.from({ length: Math.floor(axis.max / step) + 1 }, (_, index) => ({ value: index * step }));
}

// Each entry stands for both runs' lines.
const LEGEND = {
  align: "end",
  labels: {
    boxWidth: 10,
    boxHeight: 1,
    padding: 8,
    filter: ({ text, datasetIndex }, { datasets }) => datasets.findIndex(({ label }) => label === text) === datasetIndex,
  },
  onClick(event, { text, hidden }, { chart }) {
    chart.data.datasets.forEach(({ label }, index) => label === text && chart.setDatasetVisibility(index, hidden));
    chart.update();
  },
};

function optionsFor({ format, logarithmic, lines, across = SECONDS }) {
  const axis = (callback) => ({
    display: "auto",
    grid: { color: GRID, drawBorder: false, tickLength: 0 },
    ticks: { callback, padding: 6, maxTicksLimit: 7, maxRotation: 0, includeBounds: false },
  });
  const x = { ...axis(across.format), type: "linear", min: 0 };
  x.ticks.stepSize = across.step;
  const y = { ...axis(format), beginAtZero: true, grace: "5%" };
  if (logarithmic) Object.assign(y, { type: "logarithmic", beginAtZero: false, grace: 0, afterBuildTicks: thinTicks });
  if (format === bytes) y.afterBuildTicks = binaryTicks;
  return {
    animation: false,
    parsing: false,
    maintainAspectRatio: false,
    interaction: { mode: "nearest", axis: "x", intersect: false },
    elements: { point: { radius: 0, hoverRadius: 3 }, line: { borderWidth: 1.75, borderJoinStyle: "round" } },
    scales: { x, y },
    plugins: {
      legend: { ...LEGEND, display: Object.keys(lines).length > 1 },
      tooltip: {
        callbacks: {
          title: ([item]) => across.format(item.parsed.x),
          label: (item) => `${item.dataset.label}: ${format(item.parsed.y)}`,
        },
      },
    },
  };
}

function datasetsFor({ lines, floor }, subject, overlay) {
  const of = (run, colours) =>
    Object.entries(lines).map(([label, pointsOf], index) => ({
      label,
      data: pointsOf(run),
      borderColor: colours[index],
      backgroundColor: `${colours[index]}1a`,
      fill: index === 0 && !floor && !overlay && "start",
    }));
  const datasets = [...of(subject, SUBJECT), ...(overlay ? of(overlay, OVERLAY) : [])];
  if (floor) datasets.push({ label: "timer floor", data: floor(subject), borderColor: MUTED, borderDash: [3, 4], borderWidth: 1 });
  return datasets.filter(({ data }) => data.length > 0);
}

let charts;

// A card with an empty chart, at the end of `parent`.
export function addChart(spec, parent) {
  Chart.defaults.color = MUTED;
  Chart.defaults.font = { ...Chart.defaults.font, family: getComputedStyle(document.body).fontFamily, size: 11 };
  const canvas = element("canvas", { role: "img", ariaLabel: spec.title });
  const hint = element("p", { className: "hint" }, spec.hint ?? "");
  const className = `card chart ${spec.large ? "large" : ""}`;
  parent.append(element("section", { className }, element("h3", {}, spec.title), hint, element("div", {}, canvas)));
  return new Chart(canvas, { type: "line", options: optionsFor(spec), plugins: [sayIfEmpty] });
}

// A page always gives the same `specs`. The charts over time reach from `start` to `end`, in seconds.
export function plot(specs, { subject, overlay, start = 0, end }) {
  charts ??= specs.map((spec) => addChart(spec, byId("charts")));
  charts.forEach((chart, index) => {
    const spec = specs[index];
    // A line that the viewer has switched off stays off.
    const hidden = chart.data.datasets.filter((_, line) => !chart.isDatasetVisible(line)).map(({ label }) => label);
    chart.data.datasets = datasetsFor(spec, subject, overlay).map((line) => ({ ...line, hidden: hidden.includes(line.label) }));
    if (!spec.across) Object.assign(chart.options.scales.x, { min: start, max: end });
    chart.update();
  });
}
