// A comparison's answer, and a chart of each workload's time ratios with their intervals.
import { byId, element } from "./dom.js";
import { byWorkload, capitalised } from "./format.js";

// The scale takes one of a few sizes, so that an interval is seen to narrow while the comparison runs.
const SCALES = [1.1, 1.25, 1.5, 2, 4, 10, 100, 1000];
const MAIN_MEASURES = ["cost", "paced_latency_p99", "throughput"]; // the first that a workload has
const VERDICTS = { faster: "faster", slower: "slower", same: "about the same" };

const change = (ratio) => `${ratio < 1 ? "−" : "+"}${Math.abs(100 * (ratio - 1)).toFixed(ratio < 2 ? 1 : 0)}%`;
const percent = (fraction) => `${Number((100 * fraction).toPrecision(3))}%`;

// The same bars as the report has: the main measure, and any other that shows a difference.
function barsOf({ side, measurements, added_seconds: added }, main, margin, titleOf) {
  const cost = measurements.find(({ metric }) => metric === "cost")?.judgement;
  const isNews = ({ metric, judgement: { verdict, low } }) =>
    ["faster", "slower"].includes(verdict) &&
    !(metric === "throughput" && verdict === cost?.verdict && low < cost.high * (1 + margin));
  return measurements
    .filter((measurement) => measurement.judgement && (measurement.metric === main || isNews(measurement)))
    .map(({ metric, judgement }) => ({ label: side, detail: metric === main ? "" : titleOf(metric), added: metric === "cost" ? added : null, ...judgement }));
}

function chart(rows, margin, titleOf, running) {
  const { workload, side: first, measurements, added_seconds: added } = rows.find((row) => !row.did_other_work) ?? rows[0];
  const costTitle = Number.isFinite(added) ? "time per lookup" : "time per send";
  const measured = measurements.map(({ metric }) => metric);
  const main = MAIN_MEASURES.find((metric) => measured.includes(metric)) ?? measured[0];
  const bars = rows.flatMap((row) => barsOf(row, main, margin, titleOf));
  if (bars.length === 0) return "";
  const reach = Math.max(1 + margin, ...bars.flatMap(({ low, high }) => [1 / low, high]));
  const scale = SCALES.find((size) => size >= reach) ?? reach;
  const place = (ratio) => 50 + (50 * Math.log(ratio)) / Math.log(scale);
  const mark = (className, from, to = from) => {
    const made = element("i", { className });
    Object.assign(made.style, { left: `${place(from)}%`, right: `${100 - place(to)}%` });
    return made;
  };
  const line = ({ label, detail, ratio, low, high, verdict, too_few_blocks: early, within_timer_steps: coarse, added: seconds }) => {
    const open = early ? "too few runs to tell" : running ? "not settled yet" : "not settled";
    const words = VERDICTS[verdict] ?? open;
    const range = early ? "" : coarse ? " (within two timer steps)" : ` (${change(low)} to ${change(high)})`;
    const estimate = Number.isFinite(seconds) ? `, about ${Number((1000 * Math.abs(seconds)).toPrecision(2))} ms ${seconds < 0 ? "less" : "more"} for the program` : "";
    const marks = [mark("band", 1 / (1 + margin), 1 + margin), mark("zero", 1), mark("interval", low, high), mark("point", ratio)];
    return element(
      "li",
      { dataset: { verdict }, className: early ? "early" : "" },
      element("span", { className: "name" }, label, element("small", {}, detail && ` ${detail}`)),
      element("span", { className: "track", ariaHidden: true }, ...marks),
      element("span", { className: "words" }, element("b", {}, `${words}: `), change(ratio), element("small", {}, range + estimate)),
    );
  };
  const meaning = bars.every((bar) => bar.too_few_blocks) ? "the spread of the few runs" : "where the truth very likely lies";
  const legend = `A dot is the estimate, and its line is ${meaning}. The band, within ${percent(margin)} of ${first}, counts as the same.`;
  const ends = [`← ${percent(1 - 1 / scale)} less time`, `${percent(scale - 1)} more time →`].map((text) => element("small", {}, text));
  return element(
    "section",
    { className: "card ratios" },
    element("h3", {}, `${workload}: ${main === "cost" ? costTitle : titleOf(main)}, against ${first}`),
    element("ul", {}, ...bars.map(line), element("li", {}, element("span", { className: "ends" }, ...ends))),
    element("p", { className: "hint" }, legend),
  );
}

function answerCard(answer, advice, running) {
  // With several workloads, the last entry is for all of them.
  const each = answer.slice(0, -1).map(({ workload, text }) => element("p", {}, element("b", {}, `${workload}. `), text));
  return element(
    "section",
    { id: running ? "answer-so-far" : "answer", className: "card answer" },
    element("h3", {}, running ? "So far" : "The answer"),
    element("p", { className: "lead" }, answer.at(-1).text),
    ...each,
    advice ? element("p", { className: "hint" }, advice) : "",
  );
}

let drawn;

// `figures` is the comparison's result, or what it has found so far. `measures` is the catalog's list.
export function drawComparison(record, figures, measures) {
  // Drawing the same figures again would undo a reader's selection.
  if (drawn?.figures === figures && drawn?.measures === measures) return;
  drawn = { figures, measures };
  if (!figures) return byId("comparison").replaceChildren();
  const titleOf = (metric) => measures?.find(({ name }) => name === metric)?.title ?? metric;
  const running = !record.result;
  const charts = byWorkload(figures.rows).map((rows) => chart(rows, figures.margin, titleOf, running));
  // The answer's length changes as the comparison runs, and would make a chart below it jump.
  const answer = answerCard(record.answer ?? figures.answer, figures.advice, running);
  byId("comparison").replaceChildren(...(running ? [...charts, answer] : [answer, ...charts]));
}

export function progressInWords({ stage, seconds_left: left }) {
  const doing = { counting: "counting cache misses", scaling: "trying more threads" }[stage] ?? stage;
  return capitalised(stage === "counting" ? doing : `${doing}, for at most about ${Math.ceil(left)} s more`);
}
