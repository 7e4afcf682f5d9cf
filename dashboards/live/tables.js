// The tables under the charts, made from a result.
import { byId, element } from "./dom.js";
import { bytes, count, time } from "./format.js";

const INSTRUMENTS = {
  cost: "Cost a send (batches)",
  latency: "Latency (single sends)",
  paced_latency: "Paced latency",
  attach: "Category attach",
  swizzle: "Swizzle",
  association_read: "Association read",
  association_write: "Association write",
  class_lifecycle: "Class life cycle",
  weak: "Weak reference",
  synchronized: "@synchronized",
  grace_period: "Grace period",
};

function card(title, headings, rows) {
  if (rows.length === 0) return "";
  const line = (tag) => (cells) => element("tr", {}, ...cells.map((cell) => element(tag, {}, cell)));
  const table = element("table", {}, line("th")(headings), ...rows.map(line("td")));
  return element("section", { className: "card" }, element("h3", {}, title), table);
}

function timings(result) {
  const rows = Object.entries(INSTRUMENTS)
    .map(([key, title]) => [title, result.timings[key]])
    .filter(([, times]) => times)
    .map(([title, times]) => [title, ...[times.p50_ns, times.p99_ns, times.p999_ns, times.max_ns].map(time), count(times.count)]);
  return card("Timings", ["", "p50", "p99", "p99.9", "max", "timed"], rows);
}

function conditions({ machine, limitations = [] }) {
  const rows = [
    ["Machine", `${machine.cpu}, ${machine.cores} cores`],
    ["Timer", `floor ${time(machine.timer_floor_ns)}, step ${time(machine.timer_step_ns)}`],
    machine.cpu_limit && ["CPU limit", `${machine.cpu_limit} cores, throttled for ${time(machine.throttled_seconds * 1e9)}`],
    machine.threads_outnumber_cores && ["Note", "Threads outnumber cores, so timings include waits for one"],
    ...limitations.map(({ feature, emulated, detail }) => [emulated ? "Emulated" : "Unsupported", `${feature}: ${detail}`]),
  ];
  return card("Conditions", [], rows.filter(Boolean));
}

function classes({ most_misses: worst }) {
  const rows = worst.map((usage) => [usage.name, count(usage.misses), `${usage.entries} of ${usage.slots}`, bytes(usage.bytes)]);
  return card("Classes that missed most", ["", "misses", "slots used", "size"], rows);
}

function comparedRow({ workload, side, misses, bytes: size, measurements }) {
  const { ns, judgement } = measurements?.[0] ?? {};
  const range = judgement && `${judgement.ratio.toFixed(2)}× (${judgement.low.toFixed(2)} to ${judgement.high.toFixed(2)})`;
  return [workload, side, count(misses), bytes(size), time(ns?.median), range ?? "", judgement?.verdict ?? ""];
}

function comparison({ rows }) {
  const headings = ["Workload", "side", "misses", "caches", "time", "against the first side", "verdict"];
  const table = card("Comparison", headings, rows.map(comparedRow));
  table.classList.add("wide");
  return table;
}

export function drawTables({ kind, result }) {
  const cards = !result ? [] : kind === "comparison" ? [comparison, conditions] : [timings, conditions, classes];
  byId("tables").replaceChildren(...cards.map((make) => make(result)));
}
