// Ties the page together: which run is on show, which is laid over it, and when to draw.
import * as api from "./api.js";
import { drawCharts } from "./charts.js";
import { drawComparison, progressInWords } from "./comparison.js";
import { setUpComparisonForm } from "./comparison_form.js";
import { byId, saveAs, say } from "./dom.js";
import { capitalised, limitationInWords, nameOf, sideOf, stateOf } from "./format.js";
import { setUpForm } from "./order_form.js";
import { drawRamp, rampInWords } from "./ramp.js";
import { setUpRampForm } from "./ramp_form.js";
import { drawRunList } from "./run_list.js";
import { readLink, setUpSignIn } from "./sign_in.js";
import { drawTables } from "./tables.js";
import { drawTiles } from "./tiles.js";
import { WatchedRun, isFinished } from "./watched_run.js";

const POLL_MS = 1000;
// The browser may share its cores with the run, so it draws no more often than it needs to look live.
const DRAW_MS = 200;
const LISTED_RUNS = 1000;

let records = [];
let subject = null;
let overlay = null;
let following = true; // whether each new run takes the stage; choosing an old one ends that
let catalog = null;
let formsReady = null; // a promise, so that the forms are set up only once
let drawTimer = null;

function choicesOf({ kind, state, request }) {
  if (kind === "ramp") return rampInWords(subject.record, subject.figures);
  if (kind === "comparison") return state === "running" && subject.progress ? progressInWords(subject.progress) : "";
  const { scenario, policy, runtime, threads, duration, passes, seed, ...options } = request;
  return Object.entries({ runtime, senders: threads, duration, passes, ...options, seed })
    .filter(([, value]) => value !== undefined && value !== "none")
    .map((pair) => pair.join(" "))
    .join(" · ");
}

function drawHeading(record, other) {
  const titleOf = (one) => (one.kind === "run" ? `${nameOf(one)} · ${sideOf(one)}` : nameOf(one));
  byId("title").textContent = titleOf(record);
  say("overlay-title", other && (nameOf(other) === nameOf(record) ? sideOf(other) : titleOf(other)));
  say("choices", choicesOf(record));
  say("reason", record.state !== "cancelled" && (record.result?.failures?.join("\n") || record.reason));
  byId("reason").classList.toggle("undecided", stateOf(record) === "undecided");
  const notAsAsked = (record.result?.limitations ?? []).filter(({ feature }) => !/^(cache statistics|threshold )/.test(feature));
  say("limitations", notAsAsked.map((each) => capitalised(limitationInWords(each))).join("\n"));
  byId("state").textContent = byId("state").dataset.state = stateOf(record);
  byId("cancel").hidden = isFinished(record);
  byId("download").hidden = !record.result;
  byId("report").hidden = byId("save-report").hidden = record.kind === "run" || !record.result;
  byId("report").href = api.reportLink(record.id);
  const { runs_done: done, runs } = subject.progress ?? {};
  const { elapsed_seconds: elapsed, budget_seconds: budget } = subject.figures ?? {};
  byId("progress").value = subject.samples.at(-1)?.progress ?? (isFinished(record) ? 1 : done / runs || elapsed / budget || 0);
}

function draw() {
  drawTimer = null;
  drawRunList(records, { shown: subject?.id, overlaid: overlay?.id, show: choose, overlay: layOver });
  if (subject?.error) say("trouble", subject.error);
  byId("run").hidden = !subject?.record;
  if (!subject?.record) return;
  const charted = subject.record.kind === "run";
  const other = charted && overlay?.record?.kind === "run" ? overlay : null;
  drawHeading(subject.record, other?.record);
  const figuresOf = (kind) => (subject.record.kind === kind ? subject.figures : null);
  drawComparison(subject.record, figuresOf("comparison"), catalog?.measures);
  drawRamp(figuresOf("ramp"));
  drawTables(subject.record, subject.figures);
  byId("tiles").hidden = byId("charts").hidden = !charted;
  byId("overlay-note").hidden = !other;
  if (!charted) return;
  drawTiles(subject, other);
  drawCharts(subject, other);
}

function drawSoon() {
  drawTimer ??= setTimeout(() => requestAnimationFrame(draw), DRAW_MS);
}

function watch(current, id) {
  if (current?.id === id) return current;
  current?.close();
  return id ? new WatchedRun(id, drawSoon) : null;
}

function show(id, overlayId = overlay?.id) {
  subject = watch(subject, id);
  overlay = watch(overlay, overlayId === id ? null : overlayId);
  const link = new URLSearchParams({ ...(id && !following && { run: id }), ...(overlay && { overlay: overlay.id }) });
  history.replaceState(null, "", link.toString() ? `#${link}` : location.pathname);
  drawSoon();
}

function choose(id) {
  following = records.find((record) => record.id === id)?.state === "running";
  show(id);
}

function layOver(id) {
  following &&= !subject?.record || !isFinished(subject.record);
  show(subject?.id, id);
}

async function setUpForms() {
  try {
    const offered = await api.catalog();
    await setUpForm(offered, onStarted);
    setUpComparisonForm(offered, onStarted);
    setUpRampForm(offered, onStarted);
    return offered;
  } catch (error) {
    formsReady = null;
    throw error;
  }
}

async function refresh() {
  try {
    catalog = await (formsReady ??= setUpForms());
    records = await api.runs(LISTED_RUNS);
    const latest = records.find(({ started_at: started }) => started) ?? records[0];
    if (following && latest && !(subject?.record?.number > latest.number && !isFinished(subject.record))) show(latest.id);
    say("trouble", subject?.error);
    byId("sign-in").hidden = true;
    byId("welcome").hidden = records.length > 0;
    drawSoon();
  } catch (error) {
    byId("sign-in").hidden = error.status !== 401;
    say("trouble", error.status === 401 ? null : error.status ? error.message : "The server cannot be reached. Trying again…");
  }
}

async function poll() {
  if (!document.hidden) await refresh();
  setTimeout(poll, POLL_MS);
}

function onStarted({ id, ahead }) {
  following = true;
  if (ahead === 0) show(id);
  refresh();
}

// show() takes any token out of the address.
function openLink() {
  const link = readLink();
  following = !link.has("run");
  show(link.get("run"), link.get("overlay"));
}

byId("cancel").onclick = () => api.cancel(subject.id).catch((error) => say("trouble", error.message));
byId("download").onclick = () => saveAs(`impel-${subject.id}.json`, new Blob([JSON.stringify(subject.record.result, null, 2)]));
byId("save-report").onclick = () => {
  const { id } = subject;
  api.report(id).then((report) => saveAs(`impel-${id}.html`, report), (error) => say("trouble", error.message));
};
setUpSignIn(refresh);
addEventListener("hashchange", openLink);
openLink();
poll();
