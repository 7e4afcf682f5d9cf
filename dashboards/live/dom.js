// Names come from users, so the page is built from elements and text nodes, never from markup.

export const byId = (id) => document.getElementById(id);

export function element(tag, properties = {}, ...children) {
  const { dataset, ...rest } = properties;
  const made = Object.assign(document.createElement(tag), rest);
  Object.assign(made.dataset, dataset);
  made.append(...children);
  return made;
}

// Shows `text` in the element, or hides it if there is none.
export function say(id, text) {
  Object.assign(byId(id), { textContent: text ?? "", hidden: !text });
}

// An event handler that shows what `action` throws in the element `id`.
export const reportingErrors = (id, action) => async (event) => {
  event.preventDefault();
  say(id, null);
  await action(event).catch((error) => say(id, error.message));
};

export function saveAs(download, blob) {
  const href = URL.createObjectURL(blob);
  element("a", { href, download }).click();
  URL.revokeObjectURL(href);
}
