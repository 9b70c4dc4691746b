// Building elements. Strings become text nodes, so a note or a file name can never become markup.

export const byId = (id) => document.getElementById(id);
export const capitalised = (word) => word[0].toUpperCase() + word.slice(1);

function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element[name] = value;
    else if (name === "style") Object.assign(element.style, value);
    else if (name.startsWith("aria-")) element.setAttribute(name, value);
    else if (value !== false && value != null) element.setAttribute(name, value);
  }
  return fill(element, children);
}

/** Replace an element's children. Lists are flattened, and whatever is false or empty is left out. */
export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter(Boolean));
  return element;
}

export const html = (tag, attributes = {}, ...children) =>
  filled(document.createElement(tag), attributes, children);

export const svg = (tag, attributes = {}, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/** A row of buttons of which one is pressed. `choices` holds the label of each value. */
export function segments(label, choices, chosen, choose) {
  const button = ([value, text]) =>
    html("button", { "aria-pressed": value === chosen, onclick: () => choose(value) }, text);
  return html(
    "div",
    { class: "segments", role: "group", "aria-label": label },
    Object.entries(choices).map(button),
  );
}

export const options = (choices, chosen) =>
  Object.entries(choices).map(([value, text]) => html("option", { value, selected: value === chosen }, text));

export const figures = (rows) =>
  html(
    "dl",
    { class: "figures" },
    Object.entries(rows).map(([label, text]) => html("div", {}, html("dt", {}, label), html("dd", {}, text))),
  );
