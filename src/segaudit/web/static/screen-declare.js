import {
  actions, button, cells, checkbox, download, element, fields, filePicker, fileSummary, folded, goTo,
  heading, list, messages, note, section, select,
} from "./controls.js";
import { enter, send, session, text, upload } from "./session.js";

function columnRow(column, place) {
  const id = `use-${place}`;
  const onchange = (event) => enter({ name: event.target.value, column: column.name });
  const uses = [["", text("use-no")], ...session.fixtures.uses];
  const problems = session.state.problems.filter((each) => each.column === column.name).map((each) => each.text);
  return element("tr", { className: problems.length ? "faulty" : "" },
    element("th", { scope: "row" }, element("label", { htmlFor: id }, column.name)),
    element("td", { className: "cells" }, cells(column)),
    element("td", {}, select(uses, column.use, { id, onchange })),
    element("td", { className: "remarks" }, problems.length ? `⚠ ${problems.join(" ")}` : column.remarks.join(" ")));
}

function variables() {
  const heads = ["column", "first-rows", "use", "remarks"].map((code) => element("th", {}, text(code)));
  return section("variables", note(text("variables-about")), actions(button("clear", () => send("clear"))),
    element("table", {}, element("thead", {}, element("tr", {}, heads)), element("tbody", {}, session.state.columns.map(columnRow))));
}

function segments() {
  const { hasLabels, knowsRecipe, fields: groups } = session.state;
  const onchange = (event) => enter({ name: "knows_recipe", value: event.target.checked }, true);
  const how = hasLabels
    ? [element("p", {}, text("will-find")), checkbox("knows-recipe", text("knows-recipe"), knowsRecipe, onchange),
       !knowsRecipe && actions(button("go-on-now", () => send("go-on"), "primary"))]
    : [element("p", {}, text("will-build")), fields(groups.own)];
  return [section("which-column", fields(groups.segments, true), how), (!hasLabels || knowsRecipe) && variables()];
}

function later() {
  const { laterFile, laterIsOwn, fields: groups } = session.state;
  const picker = filePicker("later-picker", (file) => upload(file, "later"));
  const chosen = laterFile && element("p", {}, element("b", { id: "later-name" }, laterFile));
  const control = laterIsOwn ? button("detach", () => send("detach")) : button("attach", () => picker.click());
  return section("later", note(text("later-about")), chosen, actions(control), picker, laterIsOwn && fields(groups.later));
}

function origin() {
  const { ledger, downloads } = session.state;
  if (!ledger.length) return null;
  const tables = ["customers.csv", "later.csv"].filter((name) => downloads[name]).map(download);
  return folded("ledger", list(ledger), actions(tables));
}

export function declareScreen() {
  const { columns, ledger, hasResult, fields: groups } = session.state;
  const top = [heading("declare-title"), messages(), fileSummary()];
  const leave = [hasResult && goTo("to-result", "result"), goTo("other-file", "file")];
  if (!columns.length) return [top, actions(leave)];
  const expert = ["recipe", "rule", "draws"].map((name) => [element("h2", {}, text(`expert-${name}`)), fields(groups[name])]);
  return [
    top, origin(), segments(), section("about", fields(groups.about)), later(), folded("expert", expert.flat()),
    actions(button("go-on", () => send("go-on"), "primary"), goTo(ledger.length ? "change-log" : "is-a-log", "log"), leave),
  ];
}
