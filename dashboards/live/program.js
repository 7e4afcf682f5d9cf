// The page of a program that `impel exec --listen` or `impel profile --listen` watches.
import * as api from "./api.js";
import { byId, saveAs, say } from "./dom.js";
import { bytes, count, time } from "./format.js";
import { NINES, plot, spectrum } from "./plot.js";
import { readLink, setUpSignIn } from "./sign_in.js";
import { card, classCard } from "./tables.js";
import { tileOf } from "./tiles.js";

const POLL_MS = 1000;
const OPTIONS = ["policy", "invalidation", "associations", "rcu"];
// A share is made from a hundred samples for each second of CPU time, so less time than this says too little.
const LEAST_CPU_SECONDS = 0.5;
const MOMENTS_IN_A_SHARE = 10;

const percent = (value) => (Number.isFinite(value) ? `${Math.round(value)}%` : "–");
const shareOf = (seconds, cpuSeconds) => (cpuSeconds >= LEAST_CPU_SECONDS ? Math.min(100, (100 * seconds) / cpuSeconds) : NaN);

// `valueOf` gets each moment, and a function that gives how much a total has risen over the last `span` moments.
const overTime = (valueOf, span = 1) => ({ timeline }) =>
  timeline
    .map((now, index) => ({ x: now.elapsed_seconds, y: valueOf(now, (key) => now[key] - timeline[Math.max(0, index - span)][key]) }))
    .filter(({ y }) => Number.isFinite(y));
const rate = (key) => overTime((now, rise) => rise(key) / rise("elapsed_seconds"));

// Only a profiled program has these.
const SEND_CHARTS = [
  { title: "Sends per second", format: count, large: true, lines: { sends: rate("sends"), forwarded: rate("forwarded") } },
  {
    title: "Send latency by percentile",
    hint: "One lookup in 1,024, since the program started. The clock’s own time is part of each.",
    format: time,
    large: true,
    logarithmic: true,
    across: NINES,
    lines: { latency: (report) => spectrum(report.lookup_latency.buckets) },
  },
];

const CHARTS = [
  { title: "Cache misses per second", format: count, lines: { misses: rate("misses"), growths: rate("growths") } },
  {
    title: "Cache memory",
    format: bytes,
    lines: { live: overTime((now) => now.bytes), retired: overTime((now) => now.retired_bytes) },
  },
  {
    title: "Miss latency by percentile",
    format: time,
    logarithmic: true,
    across: NINES,
    lines: { latency: (report) => spectrum(report.miss_latency.buckets) },
  },
  {
    title: "CPU time in dispatch, over ten seconds",
    format: percent,
    lines: { share: overTime((now, rise) => shareOf(rise("dispatch_seconds"), rise("cpu_seconds")), MOMENTS_IN_A_SHARE) },
  },
  { title: "Changes per second", format: count, lines: { attaches: rate("attaches"), swizzles: rate("swizzles") } },
  { title: "Association operations per second", format: count, lines: { operations: rate("association_ops") } },
  { title: "Resident memory", format: bytes, lines: { resident: overTime((now) => now.resident_bytes) } },
];

function tilesOf({ cache, running, miss_latency: latency, dispatch_seconds: dispatch, cpu_seconds: cpu }) {
  const timed = (nanoseconds) => time(latency.count > 0 ? nanoseconds : null);
  return [
    tileOf("dispatch", "CPU time in dispatch", percent(shareOf(dispatch, cpu))),
    tileOf("misses", "Cache misses", count(cache.misses)),
    tileOf("miss-time", "Time in misses", timed(latency.sum_seconds * 1e9)),
    tileOf("latency", "Miss latency, p99", timed(latency.p99_ns)),
    tileOf("memory", "Cache memory", bytes(running.bytes)),
    tileOf("processes", "Processes", count(running.processes)),
  ];
}

function sendTilesOf({ sends, forwarded, lookup_latency: latency }) {
  return [
    tileOf("sends", "Sends", count(sends)),
    tileOf("send-latency", "Send latency, p99", time(latency.count > 0 ? latency.p99_ns : null)),
    tileOf("forwarded", "Forwarded sends", count(forwarded)),
  ];
}

function hottestCard({ seconds, sends: all, messages }) {
  const rows = messages.map(({ class: name, selector, class_method: isClassMethod, sends }) => [
    `${isClassMethod ? "+" : "-"}[${name} ${selector}]`,
    count(sends / seconds),
    percent((100 * sends) / all),
  ]);
  const made = card("Hottest messages of the last seconds", ["", "per second", "share"], rows.length > 0 ? rows : [["None was sent", "", ""]]);
  return Object.assign(made, { id: "hottest" });
}

function noteOn({ processes, sampling_error: refusal }) {
  if (processes === 0) return "No process of this program has loaded Impel yet.";
  return refusal && `The kernel does not allow sampling (${refusal}), so the share of CPU time in dispatch is not known.`;
}

let latest = null;

function showState(state) {
  byId("state").textContent = byId("state").dataset.state = state;
}

function draw({ timeline, recent, ...report }) {
  latest = report;
  byId("run").hidden = false;
  document.title = `${report.program} · Impel`;
  byId("title").textContent = report.program;
  say("choices", OPTIONS.map((key) => `${key} ${report[key]}`).join(" · "));
  say("note", noteOn(report));
  showState("running");
  byId("tiles").replaceChildren(...(recent ? sendTilesOf(report) : []), ...tilesOf(report));
  byId("tables").replaceChildren(
    ...(recent ? [hottestCard(recent)] : []),
    classCard("Classes that missed most", report.most_misses),
    classCard("Classes with the largest caches", report.most_bytes),
  );
  const [start, end] = [Math.floor(timeline[0].elapsed_seconds), timeline.at(-1).elapsed_seconds];
  plot(recent ? [...SEND_CHARTS, ...CHARTS] : CHARTS, { subject: { ...report, timeline }, start, end });
}

async function refresh() {
  let trouble = null;
  await api.program().then(draw, (error) => (trouble = error));
  const isLocked = trouble?.status === 401;
  byId("sign-in").hidden = !isLocked;
  const isGone = trouble && !trouble.status;
  if (isGone) showState("ended");
  say("trouble", isGone ? "The program has ended, or cannot be reached. These are the last figures seen." : isLocked ? null : trouble?.message);
}

async function poll() {
  if (!document.hidden) await refresh();
  setTimeout(poll, POLL_MS);
}

function takeTokenFromLink() {
  readLink();
  history.replaceState(null, "", location.pathname);
}

byId("download").onclick = () => saveAs(`impel-${latest.program}.json`, new Blob([JSON.stringify(latest, null, 2)]));
setUpSignIn(refresh);
addEventListener("hashchange", takeTokenFromLink);
takeTokenFromLink();
poll();
