// The page shows what the server says and sends back what was typed. It decides nothing itself.
// Text only ever enters the document as text nodes.

const query = new URLSearchParams(location.search);
let lang = query.get("lang") ?? (navigator.language.startsWith("de") ? "de" : "en");
let fixtures, state, timer;
const rfmForm = {};
const opened = new Set();

const text = (code) => fixtures.texts[code];
const address = (path, more = {}) => `${path}?${new URLSearchParams({ token: query.get("token"), lang, ...more })}`;

function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.flat().filter((child) => child || child === 0));
  return made;
}

const button = (code, onclick, className = "") => element("button", { type: "button", id: code, className, onclick }, text(code));
const note = (words) => element("p", { className: "note" }, words);
const heading = (code) => element("h1", { tabIndex: -1 }, text(code));
const actions = (...buttons) => element("div", { className: "actions" }, buttons);

function folded(code, ...children) {
  const ontoggle = (event) => opened[event.target.open ? "add" : "delete"](code);
  return element("details", { id: code, open: opened.has(code), ontoggle }, element("summary", {}, text(code)), ...children);
}

// ---- Talking to the server

async function ask(path, options, more) {
  try {
    return await (await fetch(address(path, more), options)).json();
  } catch {
    return { problems: [{ text: text("lost") }] };
  }
}

const post = (action, body = {}) => ask(`/api/${action}`, { method: "POST", body: JSON.stringify(body) });

async function waitFor(answer) {
  clearTimeout(timer);
  document.body.ariaBusy = "true";
  const next = await answer;
  document.body.ariaBusy = "false";
  show({ ...state, ...next });
}

const send = (action, body) => waitFor(post(action, body));

function upload(file) {
  if (!file) return;
  if (file.size > fixtures.uploadBytes) return show({ ...state, problems: [{ text: text("too-large") }] });
  waitFor(ask("/api/upload", { method: "POST", body: file }, { name: file.name }));
}

async function poll() {
  const next = await ask("/api/state");
  if (state.step !== "running") return;
  if (next.step !== "running") return show({ ...state, ...next });
  document.querySelector("progress").value = next.share;
  document.getElementById("pace").textContent = next.progress;
  timer = setTimeout(poll, 300);
}

// ---- Controls, each bound to one entry of a form

function remember(form, name, value) {
  if (value === "" || value === false) delete form[name];
  else form[name] = value;
  if (form === state.form) post("keep", form); // so that a reload keeps the entries
}

function select(options, value, properties) {
  const items = options.map(([key, label]) => element("option", { value: key, selected: key === (value ?? "") }, label));
  return element("select", properties, items);
}

function field(form, { name, label = name, about, choices = [], flag, blank = text("default"), placeholder = "" }, prefix = "set") {
  const id = `${prefix}-${name}`;
  const onchange = (event) => remember(form, name, flag ? event.target.checked : event.target.value.trim());
  let control = element("input", { id, onchange, placeholder, value: form[name] ?? "", autocomplete: "off" });
  if (flag) control = element("input", { id, onchange, type: "checkbox", checked: Boolean(form[name]) });
  if (choices.length) {
    const options = choices.map((choice) => (Array.isArray(choice) ? choice : [choice, choice]));
    control = select([["", blank], ...options], form[name], { id, onchange });
  }
  return element("div", { className: "field" }, element("label", { htmlFor: id }, label), control, about && note(about));
}

const columnNames = () => state.columns.map((column) => column.name);
const fields = (...children) => element("div", { className: "fields" }, ...children);
const own = (name, more) => field(state.form, { name, label: text(name), about: text(`${name}-about`), blank: text("none"), ...more });

function columnRow(column, place) {
  const variables = () => state.form.variables ?? [];
  const declared = variables().find((variable) => variable.name === column.name);
  const onchange = ({ target: { value } }) => {
    const others = variables().filter((variable) => variable.name !== column.name);
    const all = value ? [...others, { ...declared, name: column.name, transform: value }] : others;
    remember(state.form, "variables", all.sort((a, b) => columnNames().indexOf(a.name) - columnNames().indexOf(b.name)));
  };
  const uses = [["", text("use-no")], ...fixtures.transforms.map((transform) => [transform, text(`use-${transform}`)])];
  const problems = state.problems.filter((problem) => problem.column === column.name).map((problem) => problem.text);
  return element("tr", { className: problems.length ? "faulty" : "" },
    element("th", { scope: "row" }, element("label", { htmlFor: `use-${place}` }, column.name)),
    element("td", { className: "cells" }, column.cells.map((cell) => element("span", {}, cell || "∅"))),
    element("td", {}, select(uses, declared?.transform, { id: `use-${place}`, onchange })),
    element("td", { className: "remarks" }, problems.length ? `⚠ ${problems.join(" ")}` : column.remarks.join(" ")),
  );
}

function variantBox(name) {
  const onchange = () => {
    const chosen = fixtures.variants.filter((each) => document.getElementById(`variant-${each}`).checked);
    remember(state.form, "variants", chosen);
  };
  const checked = (state.form.variants ?? []).includes(name);
  return element("label", {}, element("input", { type: "checkbox", id: `variant-${name}`, checked, onchange }), ` ${name}`);
}

const link = (name) => element("a", { className: "button", href: address(`/download/${name}`), download: name }, text(`get-${name.replace(".", "-")}`));
const command = () => [element("h2", {}, text("command")), element("pre", { id: "repeat" }, state.command)];

// ---- The screens

const screens = {
  file() {
    const picker = element("input", { type: "file", id: "picker", hidden: true, onchange: (event) => upload(event.target.files[0]) });
    const zone = element("div", { className: "drop" }, element("p", { className: "lead" }, text("drop")),
      actions(button("choose", () => picker.click(), "primary"), button("demo", () => send("demo"))), note(text("formats")), picker);
    return [heading("file-title"), element("p", { className: "lead" }, text("intro")), problemBox(), zone, note(text("private"))];
  },

  declare() {
    if (state.problems.some((problem) => /decimal|header|sheet|names/.test(problem.code ?? "")) || !state.columns.length) opened.add("reading");
    const top = [
      heading("declare-title"),
      element("p", {}, element("b", { id: "name" }, state.file), state.form.synthetic && ` (${text("synthetic")})`, " · ", state.reading),
      problemBox(),
      state.ledger.length > 0 && element("section", {}, element("h2", {}, text("ledger")), element("pre", {}, state.ledger.join("\n")), link("customers.csv")),
      folded("reading", fields(fixtures.reading.map((each) => field(state.form, each))), button("reread", () => send("read", state.form))),
    ];
    const other = button("other-file", () => send("reset"), "quiet");
    if (!state.columns.length) return [...top, actions(other)];
    const picksColumn = ({ name }) => ["id", "date", "amount", "quantity", "price", "order"].includes(name);
    const rfmFields = fixtures.rfm.map((each) => field(rfmForm, picksColumn(each) ? { ...each, choices: columnNames(), blank: text("none") } : each, "rfm"));
    const heads = ["column", "first-rows", "use", "remarks"].map((code) => element("th", {}, text(code)));
    return [
      ...top,
      !state.ledger.length && folded("transactions", fields(rfmFields), button("make-rfm", () => send("rfm", rfmForm))),
      element("section", {}, element("h2", {}, text("variables")), note(text("variables-about")),
        element("table", {}, element("thead", {}, element("tr", {}, heads)), element("tbody", {}, state.columns.map(columnRow)))),
      element("section", {}, element("h2", {}, text("judge")), fields(
        own("labels", { choices: columnNames() }), own("proposed"), own("k", { placeholder: "2-6" }),
        own("id", { choices: columnNames() }), own("value", { choices: columnNames() }), own("weight", { choices: columnNames() }),
        own("missing", { blank: text("missing-refuse"), choices: ["drop", "median", "mean", "zero"].map((how) => [how, text(`missing-${how}`)]) }))),
      folded("expert", element("fieldset", {}, element("legend", {}, text("variants")), fixtures.variants.map(variantBox)),
        fields(fixtures.expert.map((each) => field(state.form, each)))),
      actions(button("review", () => send("review", state.form), "primary"), other),
    ];
  },

  review() {
    const entries = [[text("data"), `${state.file} · ${state.reading}`], ...state.declaration];
    return [
      heading("review-title"),
      element("p", { className: "lead" }, text(state.sealable ? "review-about" : "review-unsealed")),
      problemBox(),
      element("section", {}, element("dl", {}, entries.flatMap(([term, words]) => [element("dt", {}, term), element("dd", {}, words)])), command()),
      folded("whole-protocol", element("pre", {}, state.protocol)),
      actions(button(state.sealable ? "start" : "start-unsealed", () => send("start"), "primary"), button("back", () => send("back"), "quiet")),
    ];
  },

  running() {
    timer = setTimeout(poll, 150);
    return [heading("running-title"), problemBox(), element("section", {},
      element("progress", { value: state.share, ariaLabel: text("running-title") }), element("p", { id: "pace" }, state.progress),
      note(text("running-about")), actions(button("cancel", () => send("cancel"))))];
  },

  result() {
    const frame = element("iframe", { src: address("/report"), title: text("result-title"), sandbox: "allow-same-origin" });
    frame.onload = () => {
      const { body } = frame.contentDocument;
      new ResizeObserver(() => (frame.style.height = `${body.scrollHeight + 8}px`)).observe(body);
    };
    return [
      heading("result-title"), problemBox(),
      element("div", { className: "actions downloads" }, state.downloads.map(link)), note(text("downloads-about")),
      frame, element("section", {}, command()),
      actions(button("change", () => send("back")), button("other-file", () => send("reset"), "quiet")),
    ];
  },
};

function problemBox() {
  if (!state.problems.length) return null;
  return element("div", { className: "problems", role: "alert", tabIndex: -1 }, element("b", {}, text("problems")),
    element("ul", {}, state.problems.map((problem) => element("li", {}, problem.text))));
}

function show(next) {
  clearTimeout(timer);
  state = next;
  const steps = Object.keys(screens).map((step) => element("li", { ariaCurrent: step === state.step ? "step" : null }, text(`step-${step}`)));
  document.getElementById("steps").replaceChildren(...steps);
  const screen = document.getElementById("screen");
  screen.replaceChildren(...screens[state.step]().filter(Boolean));
  scrollTo(0, 0);
  (screen.querySelector(".problems") ?? screen.querySelector("h1")).focus();
}

async function load() {
  query.set("lang", lang);
  history.replaceState(null, "", `?${query}`);
  document.documentElement.lang = lang;
  fixtures = await ask("/api/fixtures");
  document.getElementById("language").textContent = text("other-language");
  show(await ask("/api/state"));
}

document.getElementById("language").onclick = () => {
  lang = lang === "en" ? "de" : "en";
  load();
};
addEventListener("dragover", (event) => event.preventDefault());
addEventListener("drop", (event) => {
  event.preventDefault();
  if (state.step === "file") upload(event.dataTransfer.files[0]);
});
load();
