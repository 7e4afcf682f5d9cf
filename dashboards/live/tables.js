// The tables under the charts, made from a result.
import { byId, element } from "./dom.js";
import { byWorkload, bytes, count, limitationInWords, time } from "./format.js";

const INSTRUMENTS = {
  cost: "Time per send (batches)",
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

export function card(title, headings, rows, style = "") {
  if (rows.length === 0) return "";
  const line = (tag) => (cells) => element("tr", {}, ...cells.map((cell) => element(tag, {}, cell)));
  const table = element("table", {}, line("th")(headings), ...rows.map(line("td")));
  return element("section", { className: `card ${style}` }, element("h3", {}, title), table);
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
    ...limitations.map((each) => ["Note", limitationInWords(each)]),
  ];
  return card("Conditions", [], rows.filter(Boolean), "wide");
}

export function classCard(title, usages) {
  const rows = usages.map((usage) => [usage.name, count(usage.misses), `${usage.entries} of ${usage.slots}`, bytes(usage.bytes)]);
  return card(title, ["", "misses", "slots used", "size"], rows);
}

const classes = ({ most_misses: worst }) => classCard("Classes that missed most", worst.slice(0, 7));

// A figure, with a bar to show it against the largest of its column.
function withBar(row, rows, valueOf, format) {
  const max = Math.max(...rows.map((other) => valueOf(other) ?? 0));
  const bar = element("progress", { max: max || 1, value: valueOf(row) ?? 0, ariaHidden: true });
  return element("span", { className: "figure" }, format(valueOf(row)), bar);
}

function comparedRow(row, _, rows) {
  const costOf = ({ measurements }) => measurements.find(({ metric }) => metric === "cost")?.ns.median;
  return [
    row.did_other_work ? `${row.side} (not compared)` : row.side,
    withBar(row, rows, costOf, time),
    withBar(row, rows, ({ misses }) => misses, count),
    withBar(row, rows, ({ bytes: size }) => size, bytes),
  ];
}

// The harness's time is in every figure, so a reader must not take a figure for the price of a lookup.
function harnessNote(rows) {
  const harness = rows[0].measurements.find(({ metric }) => metric === "cost")?.harness_ns;
  return harness ? element("p", { className: "hint" }, `About ${time(harness)} of each time is the benchmark's own work, and not the runtime's.`) : "";
}

function comparisons({ rows }) {
  return byWorkload(rows).map((sides) => {
    const made = card(sides[0].workload, ["", "time per send", "cache misses", "cache memory"], sides.map(comparedRow), "wide compared");
    made.append(harnessNote(sides));
    return made;
  });
}

export function drawTables({ kind, result }, figures) {
  const cards = !figures || kind === "ramp" ? [] : kind === "comparison" ? [comparisons] : [timings, classes];
  byId("tables").replaceChildren(...cards.flatMap((make) => make(figures)), ...(result ? [conditions(result)] : []));
}
