// One run on the page: its record and its samples, kept up to date until it ends.
import * as api from "./api.js";

const MOST_SAMPLES = 900;
const RETRY_MS = 1000;

export const isFinished = (record) => !["queued", "running"].includes(record.state);

export class WatchedRun {
  record = null;
  samples = [];
  progress = null; // of a comparison
  error = null;
  #soFar = null;
  #liveLatency = new Map();
  #stop = new AbortController();
  #onChange;

  constructor(id, onChange) {
    this.id = id;
    this.#onChange = onChange;
    this.#watch();
  }

  close() {
    this.#stop.abort();
  }

  // The result, or what a running comparison or ramp has found so far.
  get figures() {
    return isFinished(this.record) ? this.record.result : this.#soFar;
  }

  // [lower edge in picoseconds, count], ascending.
  get latencyBuckets() {
    return this.record?.result?.timings?.latency?.buckets ?? [...this.#liveLatency].sort(([a], [b]) => a - b);
  }

  async #watch() {
    while (!this.#stop.signal.aborted) {
      try {
        [this.record, this.samples] = [await api.run(this.id), await api.timeline(this.id)];
        this.#onChange();
        if (isFinished(this.record)) return;
        await this.#follow();
      } catch (error) {
        if (error.status === 404 || error.status === 500) {
          this.error = error.message;
          return this.#onChange();
        }
        await new Promise((resume) => setTimeout(resume, RETRY_MS));
      }
    }
  }

  async #follow() {
    this.#liveLatency.clear();
    for await (const { name, data } of api.events(this.id, this.#stop.signal)) {
      if (name === "result") return;
      this.record.state = "running";
      if (name === "progress") this.progress = data;
      this.#soFar = name === "step" ? data : (data.so_far ?? this.#soFar);
      if (name === "sample") await this.#add(data);
      this.#onChange();
    }
  }

  async #add(sample) {
    for (const [edge, count] of sample.timings.latency?.buckets ?? []) {
      this.#liveLatency.set(edge, (this.#liveLatency.get(edge) ?? 0) + count);
    }
    // The stream starts with recent samples, which the timeline may have covered.
    if (sample.elapsed_seconds > (this.samples.at(-1)?.elapsed_seconds ?? -1)) this.samples.push(sample);
    if (this.samples.length > MOST_SAMPLES) this.samples = await api.timeline(this.id);
  }
}
