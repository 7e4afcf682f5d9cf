// The charts. The run on show is drawn in cool colours, and the one laid over it in warm ones.
import { byId, element } from "./dom.js";
import { bytes, count, time } from "./format.js";

const SUBJECT = ["#3fd6f2", "#6b9bff", "#b78cff"];
const OVERLAY = ["#ffb25c", "#ff8660", "#f7dc6f"];
const MUTED = "#8d9db1";
const GRID = "#1b2533";
const MOST_NINES = 5;
const SHORTEST_INTERVAL = 0.02; // a run's last sample may be too short to give a rate

const overTime = (valueOf) => (run) =>
  run.samples
    .filter((sample) => sample.phase !== "setting_up" && sample.interval_seconds > SHORTEST_INTERVAL)
    .map((sample) => ({ x: sample.elapsed_seconds, y: valueOf(sample) }))
    .filter(({ y }) => Number.isFinite(y));
const percentile = (instrument, key) => overTime((sample) => sample.timings[instrument]?.[key]);
const rate = (countOf) => overTime((sample) => (countOf(sample) ?? NaN) / sample.interval_seconds);
const unlessIdle = (pointsOf) => (run) => {
  const points = pointsOf(run);
  return points.some(({ y }) => y > 0) ? points : [];
};

// Latency against the number of nines in the percentile, which gives the tail most of the room.
function spectrum({ latencyBuckets }) {
  const total = latencyBuckets.reduce((sum, [, size]) => sum + size, 0);
  let below = 0;
  const points = latencyBuckets.map(([edge, size]) => {
    const x = -Math.log10(1 - below / total);
    below += size;
    return { x, y: edge / 1000 };
  });
  return points.filter(({ x, y }) => x <= MOST_NINES && y > 0);
}

const SECONDS = { format: (value) => `${Number(value.toFixed(1))} s` };
const NINES = { format: (value) => `p${Number((100 - 100 / 10 ** value).toFixed(3))}`, step: 1 };

const CHARTS = [
  {
    title: "Send latency",
    hint: "Single sends, sampled at random. The timer’s floor is part of each.",
    format: time,
    large: true,
    logarithmic: true,
    lines: {
      p50: percentile("latency", "p50_ns"),
      p90: percentile("latency", "p90_ns"),
      p99: percentile("latency", "p99_ns"),
    },
    floor: overTime((sample) => sample.timer_floor_ns || null),
  },
  {
    title: "Latency by percentile",
    hint: "The same sends, all together: misses and stalls are on the right.",
    format: time,
    large: true,
    logarithmic: true,
    across: NINES,
    lines: { latency: spectrum },
  },
  { title: "Sends a second", format: count, lines: { sends: rate((sample) => sample.sends) } },
  {
    title: "Cost a send, in batches",
    format: time,
    logarithmic: true,
    lines: { p50: percentile("cost", "p50_ns"), p99: percentile("cost", "p99_ns") },
  },
  { title: "Cache misses a second", format: count, lines: { misses: rate((sample) => sample.cache.misses) } },
  {
    title: "Cache memory",
    format: bytes,
    lines: { live: overTime(({ cache }) => cache.bytes), retired: overTime(({ cache }) => cache.retired_bytes) },
  },
  {
    title: "Changes a second",
    format: count,
    lines: {
      attaches: unlessIdle(rate((sample) => sample.attaches)),
      swizzles: unlessIdle(rate((sample) => sample.swizzles)),
      "new classes": unlessIdle(rate((sample) => (sample.phase === "measuring" ? sample.classes_created : null))),
    },
  },
  {
    title: "Association operations a second",
    format: count,
    lines: { operations: unlessIdle(rate((sample) => sample.association_ops)) },
  },
];

const sayIfEmpty = {
  id: "sayIfEmpty",
  afterDraw({ ctx, data, width, height }) {
    if (data.datasets.length > 0) return;
    Object.assign(ctx, { fillStyle: MUTED, textAlign: "center", font: `12px ${Chart.defaults.font.family}` });
    ctx.fillText("None measured", width / 2, height / 2);
  },
};

// Keeps the ticks of a logarithmic axis to 1, 2 and 5 times a power of ten, or just the powers if it is long.
function thinTicks(axis) {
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

function createCharts() {
  Chart.defaults.color = MUTED;
  Chart.defaults.font = { ...Chart.defaults.font, family: getComputedStyle(document.body).fontFamily, size: 11 };
  return CHARTS.map((spec) => {
    const canvas = element("canvas", { role: "img", ariaLabel: spec.title });
    const hint = element("p", { className: "hint" }, spec.hint ?? "");
    const className = `card chart ${spec.large ? "large" : ""}`;
    byId("charts").append(element("section", { className }, element("h3", {}, spec.title), hint, element("div", {}, canvas)));
    return new Chart(canvas, { type: "line", options: optionsFor(spec), plugins: [sayIfEmpty] });
  });
}

export function drawCharts(subject, overlay) {
  charts ??= createCharts();
  // While a short run goes on, the axis already reaches to where it will end, so the lines grow and do not shrink.
  const endOf = ({ record, samples }) => {
    const { elapsed_seconds: elapsed = 0, progress = 0 } = samples.at(-1) ?? {};
    const short = record.state === "running" && progress < 1 && /^\d\d?s$/.test(record.request.duration);
    return Math.max(elapsed, short ? parseInt(record.request.duration) : 0);
  };
  const end = Math.max(endOf(subject), overlay ? endOf(overlay) : 0);
  charts.forEach((chart, index) => {
    const spec = CHARTS[index];
    // A line that the viewer has switched off stays off.
    const hidden = chart.data.datasets.filter((_, line) => !chart.isDatasetVisible(line)).map(({ label }) => label);
    chart.data.datasets = datasetsFor(spec, subject, overlay).map((line) => ({ ...line, hidden: hidden.includes(line.label) }));
    if (!spec.across) chart.options.scales.x.max = end;
    chart.update();
  });
}
