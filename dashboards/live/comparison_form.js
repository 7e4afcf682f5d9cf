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

function order({ options }) {
  const checked = (name) => new FormData(form).getAll(name);
  const chosen = [...byId("order").elements.workload.selectedOptions, ...form.elements.more_workloads.selectedOptions];
  const budget = form.elements.budget.value.trim();
  return {
    workloads: [...new Map(chosen.map(({ reference }) => [JSON.stringify(reference), reference])).values()],
    runtimes: checked("runtimes"),
    options: { ...Object.fromEntries(options.map(({ plural }) => [plural, checked(plural)])), ...(budget && { budget }) },
  };
}

export function setUpComparisonForm(catalog, onStarted) {
  const runtimes = catalog.runtimes.filter(({ error }) => !error);
  byId("compared").replaceChildren(
    ...catalog.options.map(({ key, plural, title }) => checkboxes(title, plural, catalog.runtimes[0][plural], key === "policy")),
    checkboxes("runtime", "runtimes", runtimes, false),
  );
  form.onsubmit = reportingErrors("comparison-error", async () => onStarted(await api.compare(order(catalog))));
}
