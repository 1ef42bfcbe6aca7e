// Building blocks of the screens. Text only ever enters the document as text nodes.

import { address, complain, enter, send, session, text } from "./session.js";

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.flat(2).filter(Boolean));
  return made;
}

export const button = (code, onclick, className = "") => element("button", { type: "button", id: code, className, onclick }, text(code));
export const goTo = (code, step, className = "quiet") => button(code, () => send("go", { step }), className);
export const note = (words) => element("p", { className: "note" }, words);
export const lead = (words) => element("p", { className: "lead" }, words);
export const heading = (code) => element("h1", { tabIndex: -1 }, text(code));
export const section = (code, ...children) => element("section", {}, element("h2", {}, text(code)), children);
export const actions = (...buttons) => element("div", { className: "actions" }, buttons);
export const list = (items) => items.length > 0 && element("ul", {}, items.map((item) => element("li", {}, item)));

export const unfolded = new Set();

export function folded(code, ...children) {
  const ontoggle = (event) => unfolded[event.target.open ? "add" : "delete"](code);
  return element("details", { id: code, open: unfolded.has(code), ontoggle }, element("summary", {}, text(code)), children);
}

export function select(options, value, properties) {
  const items = options.map(([key, label]) => element("option", { value: key, selected: key === (value ?? "") }, label));
  return element("select", properties, items);
}

export function checkbox(id, label, checked, onchange) {
  return element("label", { className: "check" }, element("input", { type: "checkbox", id, checked, onchange }), label);
}

function field({ name, label, about, kind, choices, blank, value }, redraws) {
  const id = `set-${name}`;
  const entered = (value) => enter({ name, value }, redraws);
  const hint = about && note(about);
  if (kind === "flag") {
    return element("div", { className: "field" }, checkbox(id, label, Boolean(value), (event) => entered(event.target.checked)), hint);
  }
  if (kind === "several") {
    const ticked = () => entered(choices.map(([key]) => key).filter((key) => document.getElementById(`${id}-${key}`).checked));
    const boxes = choices.map(([key, words]) => checkbox(`${id}-${key}`, words, value.includes(key), ticked));
    return element("fieldset", { className: "field" }, element("legend", {}, label), boxes, hint);
  }
  const onchange = (event) => entered(event.target.value);
  const control = kind === "choice"
    ? select([["", blank], ...choices], value, { id, onchange })
    : element("input", { id, onchange, placeholder: blank, value, autocomplete: "off" });
  return element("div", { className: "field" }, element("label", { htmlFor: id }, label), control, hint);
}

export const fields = (listed, redraws = false) => element("div", { className: "fields" }, listed.map((each) => field(each, redraws)));

export function filePicker(id, onfile) {
  return element("input", { type: "file", id, hidden: true, onchange: (event) => onfile(event.target.files[0]) });
}

export async function fetched(name) {
  const answer = await fetch(address(`/download/${name}`, { key: session.state.downloads[name] })).catch(() => null);
  if (!answer?.ok) complain(answer ? await answer.text() : text("lost"));
  return answer?.ok ? answer : null;
}

export function download(name) {
  const save = async () => {
    const answer = await fetched(name);
    if (!answer) return;
    const href = URL.createObjectURL(await answer.blob());
    element("a", { href, download: name }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  };
  return button(`get-${name.replace(".", "-")}`, save);
}

export function messages() {
  const { problems, notice } = session.state;
  const cure = (entry) => element("button", { type: "button", className: "cure", onclick: () => send("cure", entry) }, entry.label);
  const items = problems.map((problem) => [problem.text, problem.cures.length > 0 && actions(problem.cures.map(cure))]);
  return [
    notice && element("p", { className: "notice", role: "status" }, notice),
    items.length > 0 && element("div", { className: "problems", role: "alert", tabIndex: -1 }, element("b", {}, text("problems")), list(items)),
  ];
}

export function commands() {
  return folded("command", session.state.commands.map((line) => element("pre", { className: "repeat" }, line)));
}

// The file's name, how it was read, and the controls to read it another way.
export function fileSummary() {
  const { file, read, reading, columns } = session.state;
  if (!columns.length) unfolded.add("reading");
  return [element("p", {}, element("b", { id: "name" }, file), read && ` · ${read}`), folded("reading", fields(reading, true))];
}

export const cells = (column) => column.cells.map((cell) => element("span", {}, cell || "∅"));
