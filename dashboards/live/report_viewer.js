// Shows the report of the comparison that the address names. A plain link to it could not send the token.
import * as api from "./api.js";
import { byId, say } from "./dom.js";

try {
  const srcdoc = await (await api.report(new URLSearchParams(location.hash.slice(1)).get("run"))).text();
  Object.assign(byId("report"), { srcdoc, hidden: false });
} catch (error) {
  say("trouble", error.status === 401 ? "This server needs its token. Give it to the live page first." : error.message);
}
addEventListener("hashchange", () => location.reload());
