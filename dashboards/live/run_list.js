// The list of runs in the side bar.
import { byId, element } from "./dom.js";
import { nameOf, sideOf, stateOf, time } from "./format.js";

let drawn;

function item(record, { shown, overlaid, show, overlay }) {
  const { id, kind, headline, submitted_at: submitted } = record;
  const state = stateOf(record);
  const when = new Date(submitted);
  const open = element(
    "button",
    { className: "open", title: `${state}, ${when.toLocaleString()}`, onclick: () => show(id) },
    element("span", { className: "dot", dataset: { state } }),
    element("span", {}, nameOf(record)),
    element("span", {}, state === "passed" && headline?.cost_p50_ns ? time(headline.cost_p50_ns) : state),
    element("span", { className: "hint" }, sideOf(record)),
    element("span", { className: "hint" }, when.toLocaleTimeString([], { timeStyle: "short" })),
  );
  const compare = element(
    "button",
    {
      className: "compare",
      title: "Lay this run over the one on show",
      ariaPressed: id === overlaid,
      disabled: kind !== "run" || id === shown,
      onclick: () => overlay(id === overlaid ? null : id),
    },
    "vs",
  );
  const className = id === shown ? "shown" : id === overlaid ? "overlaid" : "";
  return element("li", { className, dataset: { id } }, open, compare);
}

export function drawRunList(records, choice) {
  // Rebuilding an unchanged list would take the focus from it, and could swallow a click.
  const content = JSON.stringify([records.map(({ id, state }) => [id, state]), choice.shown, choice.overlaid]);
  if (content === drawn) return;
  drawn = content;
  byId("runs").replaceChildren(...records.map((record) => item(record, choice)));
}
