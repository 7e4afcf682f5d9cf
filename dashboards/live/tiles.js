// The large figures: of the whole run once it has a result, and until then of its latest sample.
import { byId, element } from "./dom.js";
import { bytes, count, time } from "./format.js";

function figuresOf({ record: { result }, samples }) {
  if (result) return { ...result, misses: result.cache.misses };
  const latest = samples.at(-1);
  if (!latest) return {};
  const total = (countOf) => samples.reduce((sum, sample) => sum + countOf(sample), 0);
  return {
    ...latest,
    sends_per_second: latest.sends / latest.interval_seconds,
    violations: total((sample) => sample.violations),
    misses: latest.cache.misses === null ? null : total((sample) => sample.cache.misses),
  };
}

const TILES = [
  { id: "throughput", title: "Sends per second", format: count, of: (run) => run.sends_per_second },
  { id: "cost", title: "Time per send, p50", format: time, of: (run) => run.timings?.cost?.p50_ns },
  { id: "latency", title: "Latency, p99", format: time, of: (run) => run.timings?.latency?.p99_ns },
  { id: "misses", title: "Cache misses", format: count, of: (run) => run.misses },
  { id: "memory", title: "Cache memory", format: bytes, of: (run) => run.cache?.bytes },
  { id: "violations", title: "Wrong answers", format: count, of: (run) => run.violations, judged: true },
];

export const tileOf = (id, title, text) =>
  element("section", { id, className: "card tile" }, element("h3", {}, title), element("strong", {}, text));

export function drawTiles(subject, overlay) {
  const [figures, otherFigures] = [figuresOf(subject), overlay && figuresOf(overlay)];
  const tiles = TILES.map(({ id, title, format, of, judged }) => {
    const value = of(figures);
    const tile = tileOf(id, title, format(value));
    if (judged && Number.isFinite(value)) tile.classList.add(value === 0 ? "good" : "bad");
    if (overlay) {
      const other = of(otherFigures);
      const ratio = value > 0 && other > 0 ? ` · ${(other / value).toFixed(2)}×` : "";
      tile.append(element("p", { className: "overlay" }, format(other) + ratio));
    }
    return tile;
  });
  byId("tiles").replaceChildren(...tiles);
}
