// The form that starts a ramp, on the workload that the first form has chosen.
import * as api from "./api.js";
import { checkedSides, sideCheckboxes } from "./comparison_form.js";
import { byId, element, reportingErrors } from "./dom.js";

const form = byId("ramp-order");

// The sends come last, since the other roles are what presses on them.
function offerRoles({ workloads }) {
  const { scenario } = byId("order").elements.workload.selectedOptions[0].reference;
  const roles = workloads.find(({ name }) => name === scenario)?.roles ?? ["send"];
  const offered = [...roles.filter((role) => role !== "send"), ...(roles.includes("send") ? ["send", "threads"] : [])];
  form.elements.role.replaceChildren(...offered.map((role) => element("option", {}, role)));
}

export function setUpRampForm(catalog, onStarted) {
  byId("ramped").replaceChildren(...sideCheckboxes(catalog, false));
  offerRoles(catalog);
  byId("order").addEventListener("change", () => offerRoles(catalog));
  byId("order").addEventListener("uploaded", () => offerRoles(catalog));
  form.onsubmit = reportingErrors("ramp-error", async () => {
    const { runtimes, options } = checkedSides(catalog, form, form.elements.ramp_budget);
    const { reference } = byId("order").elements.workload.selectedOptions[0];
    onStarted(await api.ramp({ ...reference, runtimes, options: { ...options, role: form.elements.role.value } }));
  });
}
