// Quantities to three figures. What was not measured is a dash, never a zero.

const scaled = (step, units) => (value) => {
  if (!Number.isFinite(value)) return "–";
  let unit = 0;
  for (; value >= 999.5 && unit + 1 < units.length; ++unit) value /= step;
  return `${Number(value.toPrecision(3))}${units[unit]}`;
};

export const time = scaled(1000, [" ns", " µs", " ms", " s"]);
export const count = scaled(1000, ["", " k", " M", " G", " T"]);
export const bytes = scaled(1024, [" B", " KiB", " MiB", " GiB"]);

export const capitalised = (text) => text[0].toUpperCase() + text.slice(1);

// A comparison's rows, as a list for each workload.
export const byWorkload = (rows) =>
  [...new Set(rows.map(({ workload }) => workload))].map((name) => rows.filter(({ workload }) => workload === name));

// A comparison with open verdicts has not failed, but it has not passed either.
export const stateOf = ({ state, reason }) => (state === "passed" && reason?.startsWith("Undecided") ? "undecided" : state);

// "emulated attach: methods are added one by one"
export const limitationInWords = ({ feature, emulated, reached, detail }) =>
  `${emulated ? "emulated" : Number.isFinite(reached) ? "missed" : "unsupported"} ${feature}: ${detail}`;

export function nameOf({ kind, request }) {
  if (kind === "ramp") return `Ramp on ${request.scenario}`;
  return kind === "comparison" ? `Comparison on ${request.workloads.join(", ")}` : request.scenario;
}

// What sets a run apart from others of its workload.
export function sideOf({ kind, request, answer }) {
  const recommended = answer?.at(-1)?.recommended;
  if (kind !== "run") return recommended ? `choose ${recommended}` : request.runtimes.join(", ");
  return request.policy === "none" ? request.runtime : request.policy;
}
