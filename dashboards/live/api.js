// The server's routes. Addresses are relative, so the page also works under a proxy's prefix.

export class Refusal extends Error {
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

export const rememberToken = (secret) => localStorage.setItem("impel-token", secret);
const token = () => localStorage.getItem("impel-token");

async function call(path, options = {}) {
  const response = await fetch(path, { ...options, headers: token() ? { Authorization: `Bearer ${token()}` } : {} });
  if (!response.ok) throw new Refusal(response.status, (await response.json()).error);
  return response;
}

const json = async (path, options) => (await call(path, options)).json();
const runPath = (id) => `v1/runs/${encodeURIComponent(id)}`;

export const program = () => json("v1/program"); // only a watched program has it
export const catalog = () => json("v1/catalog");
export const traces = async () => (await json("v1/traces")).traces;
export const runs = async (limit) => (await json(`v1/runs?limit=${limit}`)).runs;
export const run = (id) => json(runPath(id));
export const timeline = async (id) => (await json(`${runPath(id)}/timeline`)).samples;
export const start = (order) => json("v1/runs", { method: "POST", body: JSON.stringify(order) });
export const compare = (order) => json("v1/comparisons", { method: "POST", body: JSON.stringify(order) });
export const ramp = (order) => json("v1/ramps", { method: "POST", body: JSON.stringify(order) });
export const report = async (id) => (await call(`${runPath(id)}/report`)).blob();
// A link cannot send the token, so with one it leads to a page that does.
export const reportLink = (id) => (token() ? `report#run=${encodeURIComponent(id)}` : `${runPath(id)}/report`);
export const cancel = (id) => json(runPath(id), { method: "DELETE" });
export const upload = (file) =>
  json(`v1/traces?name=${encodeURIComponent(file.name.replace(/(?<=.)\.[^.]*$/, ""))}`, { method: "POST", body: file });

// Not an EventSource, which cannot send the token.
export async function* events(id, signal) {
  const response = await call(`${runPath(id)}/events`, { signal });
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let unfinished = "";
  for (let piece; !(piece = await reader.read()).done; ) {
    const blocks = (unfinished + piece.value).split("\n\n");
    unfinished = blocks.pop();
    for (const block of blocks) {
      const [, name, data] = /^event: (\w+)\ndata: (.*)$/s.exec(block) ?? [];
      if (name) yield { name, data: JSON.parse(data) };
    }
  }
}
