// The form that starts a comparison, on the workload that the form above it has chosen.
import * as api from "./api.js";
import { byId, element, reportingErrors } from "./dom.js";
import { capitalised } from "./format.js";

const form = byId("comparison-order");

function checkboxes(title, name, choices, checkAll) {
  const box = ({ name: value, summary }, index) =>
    element("label", { title: summary }, element("input", { type: "checkbox", name, value, checked: checkAll || index === 0 }), value);
  return element("fieldset", {}, element("legend", {}, capitalised(title)), ...choices.map(box));
}

// A group of boxes for each option, and one for the runtimes. The defaults are checked.
export function sideCheckboxes({ options, runtimes }, everyPolicy) {
  return [
    ...options.map(({ key, plural, title }) => checkboxes(title, plural, runtimes[0][plural], everyPolicy && key === "policy")),
    checkboxes("runtime", "runtimes", runtimes.filter(({ error }) => !error), false),
  ];
}

// The part of an order that those boxes and a field for the budget give.
export function checkedSides({ options }, itsForm, budgetField) {
  const checked = (name) => new FormData(itsForm).getAll(name);
  const budget = budgetField.value.trim();
  return {
    runtimes: checked("runtimes"),
    options: { ...Object.fromEntries(options.map(({ plural }) => [plural, checked(plural)])), ...(budget && { budget }) },
  };
}

function order(catalog) {
  const chosen = [...byId("order").elements.workload.selectedOptions, ...form.elements.more_workloads.selectedOptions];
  const workloads = [...new Map(chosen.map(({ reference }) => [JSON.stringify(reference), reference])).values()];
  return { workloads, ...checkedSides(catalog, form, form.elements.budget) };
}

export function setUpComparisonForm(catalog, onStarted) {
  byId("compared").replaceChildren(...sideCheckboxes(catalog, true));
  form.onsubmit = reportingErrors("comparison-error", async () => onStarted(await api.compare(order(catalog))));
}
