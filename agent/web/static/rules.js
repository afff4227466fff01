// Completes the names in a rule as it is typed, and selects the word that an error is about.
"use strict";

const LONGEST_NAME = 80;

function offerCompletions(field) {
  const list = Object.assign(document.createElement("ul"), { id: `${field.id}-choices`, className: "completions panel", hidden: true });
  list.setAttribute("role", "listbox");
  list.setAttribute("aria-label", "Names");
  field.after(list);
  field.setAttribute("aria-autocomplete", "list");
  field.setAttribute("aria-controls", list.id);
  let asked = 0;
  let current = -1;

  function choose(place) {
    current = place;
    [...list.children].forEach((item, each) => item.setAttribute("aria-selected", each === place));
    if (place < 0) field.removeAttribute("aria-activedescendant");
    else field.setAttribute("aria-activedescendant", list.children[place].id);
  }

  function show(items) {
    asked++; // an answer that is still on its way is now too late
    list.replaceChildren(...items);
    list.hidden = !items.length;
    choose(-1);
  }

  async function ask() {
    const turn = ++asked;
    const caret = field.selectionStart;
    const typed = [...field.value.slice(0, caret)].slice(-LONGEST_NAME); // the server counts code points
    const address = `${field.dataset.complete}?${new URLSearchParams({ typed: typed.join("") })}`;
    const choices = await fetch(address, { redirect: "error" }).then((answer) => (answer.ok ? answer.json() : []), () => []);
    if (turn !== asked) return;
    show(choices.map(({ start, words, kind }, place) => {
      const item = Object.assign(document.createElement("li"), { id: `${list.id}-${place}`, textContent: `${words} ` });
      item.setAttribute("role", "option");
      item.append(Object.assign(document.createElement("small"), { textContent: kind }));
      item.addEventListener("click", () => {
        field.setRangeText(words, caret - typed.slice(start).join("").length, caret, "end");
        show([]);
      });
      return item;
    }));
  }

  field.addEventListener("input", () => {
    choose(-1);
    ask();
  });
  for (const kind of ["blur", "click"]) field.addEventListener(kind, () => show([]));
  list.addEventListener("mousedown", (event) => event.preventDefault()); // the field keeps the focus
  field.addEventListener("keydown", (event) => {
    const count = list.children.length;
    if (!count) return;
    if (event.key === "ArrowLeft" || event.key === "ArrowRight") return show([]);
    if (event.key === "ArrowDown") choose((current + 1) % count);
    else if (event.key === "ArrowUp") choose((Math.max(current, 0) + count - 1) % count);
    else if (event.key === "Escape") show([]);
    else if (current >= 0 && (event.key === "Enter" || event.key === "Tab")) list.children[current].click();
    else return;
    event.preventDefault();
    event.stopPropagation();
  });
}

document.querySelectorAll("[data-complete]").forEach(offerCompletions);

for (const field of document.querySelectorAll("[data-fault]")) {
  const [start, end] = field.dataset.fault.split(" ").map((at) => [...field.value].slice(0, at).join("").length);
  field.setSelectionRange(start, end);
}
