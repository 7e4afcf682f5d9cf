// The form that starts runs.
import * as api from "./api.js";
import { byId, element, reportingErrors, say } from "./dom.js";
import { capitalised } from "./format.js";

const form = byId("order");
const fields = form.elements;

const option = ({ name, summary }, reference) =>
  Object.assign(element("option", { title: summary }, name), { reference });

// In this form, and in the list of further workloads to compare on.
async function offerWorkloads({ workloads }) {
  const traces = await api.traces();
  const named = (wanted) => workloads.filter(({ kind }) => kind === wanted).map((one) => option(one, { scenario: one.name }));
  for (const select of [fields.workload, byId("comparison-order").elements.more_workloads]) {
    const groups = {
      Scenarios: named("scenario"),
      "Real programs": named("trace"),
      Uploaded: traces.map((trace) => option(trace, { trace: trace.id })),
    };
    const filled = Object.entries(groups).filter(([, options]) => options.length > 0);
    select.replaceChildren(...filled.map(([label, options]) => element("optgroup", { label }, ...options)));
  }
}

// A field for each of the runtime's options. The policy is in view, and the rest are folded away.
function addOptionFields({ options }) {
  const field = ({ key, title }) => element("label", {}, capitalised(title), element("select", { name: key }));
  const [policy, ...others] = options.map(field);
  byId("runtime-field").after(policy);
  byId("more-fields").prepend(...others);
}

function offerChoices({ runtimes, options }) {
  const runtime = runtimes.find(({ name }) => name === fields.runtime.value);
  for (const { key: field, plural: list } of options) {
    fields[field].replaceChildren(...runtime[list].map((choice) => option(choice)));
    fields[field].disabled = runtime[list].length === 0;
  }
  fields.parameters.disabled = byId("start-all").disabled = fields.policy.disabled;
}

function describeWorkload() {
  say("workload-summary", fields.workload.selectedOptions[0].title);
}

function orderFor({ options }, policy) {
  const order = { ...fields.workload.selectedOptions[0].reference };
  for (const name of ["runtime", ...options.map(({ key }) => key), "duration", "threads", "seed"]) {
    const { value, type } = fields[name];
    if (value.trim()) order[name] = type === "number" ? Number(value) : value;
  }
  if (policy) order.policy = [policy, fields.parameters.value.trim()].filter(Boolean).join(":");
  return order;
}

export async function setUpForm(catalog, onStarted) {
  await offerWorkloads(catalog);
  addOptionFields(catalog);
  fields.workload.value = "mixed";
  fields.runtime.replaceChildren(...catalog.runtimes.filter(({ error }) => !error).map((runtime) => option(runtime)));
  offerChoices(catalog);
  describeWorkload();

  fields.runtime.onchange = () => offerChoices(catalog);
  fields.workload.onchange = describeWorkload;
  fields.upload.onchange = reportingErrors("order-error", async () => {
    if (fields.upload.files.length === 0) return;
    await api.upload(fields.upload.files[0]);
    await offerWorkloads(catalog);
    fields.workload.selectedIndex = fields.workload.length - 1;
    describeWorkload();
    form.dispatchEvent(new Event("uploaded"));
  });
  form.onsubmit = reportingErrors("order-error", async ({ submitter }) => {
    const chosen = submitter?.id === "start-all" ? [...fields.policy.options] : [fields.policy];
    const started = [];
    for (const { value } of chosen) started.push(await api.start(orderFor(catalog, value)));
    onStarted(started[0]);
  });
}
