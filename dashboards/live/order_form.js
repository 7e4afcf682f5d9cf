// The form that starts runs.
import * as api from "./api.js";
import { byId, element, say } from "./dom.js";

const form = byId("order");
const fields = form.elements;
const CHOICES = { policy: "policies", invalidation: "invalidations", associations: "associations" };

const option = ({ name, summary }, reference) =>
  Object.assign(element("option", { title: summary }, name), { reference });

async function offerWorkloads({ workloads }) {
  const named = (wanted) => workloads.filter(({ kind }) => kind === wanted).map((one) => option(one, { scenario: one.name }));
  const groups = {
    Scenarios: named("scenario"),
    "Real programs": named("trace"),
    Uploaded: (await api.traces()).map((trace) => option(trace, { trace: trace.id })),
  };
  const filled = Object.entries(groups).filter(([, options]) => options.length > 0);
  fields.workload.replaceChildren(...filled.map(([label, options]) => element("optgroup", { label }, ...options)));
}

function offerChoices({ runtimes }) {
  const runtime = runtimes.find(({ name }) => name === fields.runtime.value);
  for (const [field, list] of Object.entries(CHOICES)) {
    fields[field].replaceChildren(...runtime[list].map((choice) => option(choice)));
    fields[field].disabled = runtime[list].length === 0;
  }
  fields.parameters.disabled = byId("start-all").disabled = fields.policy.disabled;
}

function describeWorkload() {
  say("workload-summary", fields.workload.selectedOptions[0].title);
}

function orderFor(policy) {
  const order = { ...fields.workload.selectedOptions[0].reference };
  for (const name of ["runtime", "invalidation", "associations", "duration", "threads", "seed"]) {
    const { value, type } = fields[name];
    if (value.trim()) order[name] = type === "number" ? Number(value) : value;
  }
  if (policy) order.policy = [policy, fields.parameters.value.trim()].filter(Boolean).join(":");
  return order;
}

const reportingErrors = (action) => async (event) => {
  event.preventDefault();
  say("order-error", null);
  await action(event).catch((error) => say("order-error", error.message));
};

export async function setUpForm(onStarted) {
  const catalog = await api.catalog();
  await offerWorkloads(catalog);
  fields.workload.value = "mixed";
  fields.runtime.replaceChildren(...catalog.runtimes.filter(({ error }) => !error).map((runtime) => option(runtime)));
  offerChoices(catalog);
  describeWorkload();

  fields.runtime.onchange = () => offerChoices(catalog);
  fields.workload.onchange = describeWorkload;
  fields.upload.onchange = reportingErrors(async () => {
    if (fields.upload.files.length === 0) return;
    await api.upload(fields.upload.files[0]);
    await offerWorkloads(catalog);
    fields.workload.selectedIndex = fields.workload.length - 1;
    describeWorkload();
  });
  form.onsubmit = reportingErrors(async ({ submitter }) => {
    const chosen = submitter?.id === "start-all" ? [...fields.policy.options] : [fields.policy];
    const started = [];
    for (const { value } of chosen) started.push(await api.start(orderFor(value)));
    onStarted(started[0]);
  });
}
