// The two ways in which a page gets its token.
import { rememberToken } from "./api.js";
import { byId } from "./dom.js";

// The parameters after the address's #, which a browser never sends. A token among them is kept.
export function readLink() {
  const link = new URLSearchParams(location.hash.slice(1).replaceAll("+", "%2B"));
  if (link.has("token")) rememberToken(link.get("token"));
  return link;
}

export function setUpSignIn(onToken) {
  byId("sign-in").onsubmit = (event) => {
    event.preventDefault();
    rememberToken(event.target.elements.token.value.trim());
    event.target.reset();
    onToken();
  };
}
