// A ramp's answer and its curves, which grow with each step.
import { byId, element } from "./dom.js";
import { count, time } from "./format.js";
import { addChart, thinTicks } from "./plot.js";

const COLOURS = ["#3fd6f2", "#ffb25c", "#4fdc9a", "#b78cff", "#ff7085", "#f7dc6f"];

// Beyond its limit a side is under less load than the axis says, so the senders' curves leave those steps out.
const CURVES = [
  { title: "The senders’ p99 latency", format: time, logarithmic: true, ofSenders: true, of: (step) => step.latency?.p99_ns },
  { title: "The senders’ throughput", format: count, ofSenders: true, of: (step) => step.sends_per_second },
  { title: "The role’s p99 latency, from when it should have started", format: time, logarithmic: true, of: (step) => step.role_latency?.p99_ns },
  { title: "The load that was achieved", format: count, logarithmic: true, of: (step) => step.achieved },
];

let charts;
let drawn;

function createChart(curve) {
  const hint = curve.ofSenders ? "At each rate that was kept up, or each number of senders." : "A diamond marks what a side sustains.";
  const chart = addChart({ ...curve, hint, large: true, lines: {}, across: { format: count } }, byId("ramp-charts"));
  Object.assign(chart.options.scales.x, { type: "logarithmic", min: undefined, afterBuildTicks: thinTicks });
  chart.options.plugins.legend.display = true;
  return chart;
}

function lineOf({ side, steps, sustained }, index, curve, role) {
  const data = steps
    .filter((step) => step.kept_up || !curve.ofSenders || role === "threads")
    .map((step) => ({ x: step.offered, y: curve.of(step) }))
    .filter(({ y }) => y > 0);
  const colour = COLOURS[index % COLOURS.length];
  return {
    label: side,
    data,
    borderColor: colour,
    backgroundColor: colour,
    borderDash: index < COLOURS.length ? [] : [5, 3],
    pointStyle: data.map(({ x }) => (x === sustained ? "rectRot" : "circle")),
    pointRadius: data.map(({ x }) => (x === sustained ? 6 : 2)),
  };
}

// `ramp` is the result, or what has been found so far, or null for another kind of run.
export function drawRamp(ramp) {
  byId("ramp").hidden = !ramp;
  if (!ramp || ramp === drawn) return;
  drawn = ramp;
  const sentences = ramp.rows.map(({ answer }) => element("p", {}, answer));
  byId("ramp-answer").replaceChildren(element("h3", {}, ramp.finished ? "The answer" : "So far"), ...sentences);
  charts ??= CURVES.map(createChart);
  charts.forEach((chart, index) => {
    chart.data.datasets = ramp.rows.map((row, side) => lineOf(row, side, CURVES[index], ramp.role)).filter(({ data }) => data.length > 0);
    chart.options.scales.x.title = { display: true, text: ramp.role === "threads" ? "senders" : `${ramp.role}: operations offered per second` };
    chart.update();
  });
}

export function rampInWords({ request }, ramp) {
  const { role } = request.options;
  return ramp && !ramp.finished ? `role ${role} · last step ${count(ramp.last_offered)}${role === "threads" ? "" : " per second"}` : `role ${role}`;
}
