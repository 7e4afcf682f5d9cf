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

export function nameOf({ kind, request }) {
  return kind === "comparison" ? `Comparison of ${request.workloads.join(", ")}` : request.scenario;
}

// What sets a run apart from others of its workload.
export function sideOf({ kind, request }) {
  if (kind === "comparison") return request.runtimes.join(", ");
  return request.policy === "none" ? request.runtime : request.policy;
}
