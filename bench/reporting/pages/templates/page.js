"use strict";

const byId = (id) => document.getElementById(id);

// Strings become text nodes, so nothing from a document or a system is ever read as markup.
function element(tag, className, ...children) {
  const node = document.createElement(tag);
  node.className = className;
  node.append(...children);
  return node;
}

// All of a page's state is in its address, so a reload or a link shows the same view.
const address = {
  get: (name) => new URLSearchParams(location.hash.slice(1)).get(name),
  set(changes) {
    const state = new URLSearchParams(location.hash.slice(1));
    for (const [name, value] of Object.entries(changes)) value === null ? state.delete(name) : state.set(name, value);
    history.replaceState(null, "", `#${state}`);
  },
};

// Choose the first of the wanted values that the menu has, and return it.
function choose(menu, ...wanted) {
  const values = [...menu.options].map((option) => option.value);
  return (menu.value = [...wanted, ...values].find((value) => values.includes(value)));
}
