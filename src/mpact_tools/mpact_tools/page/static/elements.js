// Reading and writing the document. Text from users and nodes is only ever set as text.

export const byId = (id) => document.getElementById(id);

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

/** Touches the document only for a change, so that a still robot costs no painting. */
export function assign(target, properties) {
  for (const [name, value] of Object.entries(properties)) {
    if (target[name] !== value) target[name] = value;
  }
}

export const show = (id, isShown) => assign(byId(id), { hidden: !isShown });
export const say = (id, text) => assign(byId(id), { textContent: text ?? "", hidden: !text });
