// The charts of a run.
import { bytes, count, time } from "./format.js";
import { NINES, plot, spectrum } from "./plot.js";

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
    lines: { latency: (run) => spectrum(run.latencyBuckets) },
  },
  { title: "Sends per second", format: count, lines: { sends: rate((sample) => sample.sends) } },
  {
    title: "Time per send, in batches",
    format: time,
    logarithmic: true,
    lines: { p50: percentile("cost", "p50_ns"), p99: percentile("cost", "p99_ns") },
  },
  { title: "Cache misses per second", format: count, lines: { misses: rate((sample) => sample.cache.misses) } },
  {
    title: "Cache memory",
    format: bytes,
    lines: { live: overTime(({ cache }) => cache.bytes), retired: overTime(({ cache }) => cache.retired_bytes) },
  },
  {
    title: "Changes per second",
    format: count,
    lines: {
      attaches: unlessIdle(rate((sample) => sample.attaches)),
      swizzles: unlessIdle(rate((sample) => sample.swizzles)),
      "new classes": unlessIdle(rate((sample) => (sample.phase === "measuring" ? sample.classes_created : null))),
    },
  },
  {
    title: "Association operations per second",
    format: count,
    lines: { operations: unlessIdle(rate((sample) => sample.association_ops)) },
  },
];

export function drawCharts(subject, overlay) {
  // While a short run goes on, the axis already reaches to where it will end, so the lines grow and do not shrink.
  const endOf = ({ record, samples }) => {
    const { elapsed_seconds: elapsed = 0, progress = 0 } = samples.at(-1) ?? {};
    const short = record.state === "running" && progress < 1 && /^\d\d?s$/.test(record.request.duration);
    return Math.max(elapsed, short ? parseInt(record.request.duration) : 0);
  };
  const end = Math.max(endOf(subject), overlay ? endOf(overlay) : 0);
  plot(CHARTS, { subject, overlay, end });
}
