import { actions, button, cells, element, fields, fileSummary, goTo, heading, lead, messages, section } from "./controls.js";
import { send, session, text } from "./session.js";

export function logScreen() {
  const { columns, looksLikeLog } = session.state;
  const rows = columns.map((column) =>
    element("tr", {}, element("th", { scope: "row" }, column.name), element("td", { className: "cells" }, cells(column))));
  return [
    heading("log-title"), lead(text(looksLikeLog ? "log-noticed" : "log-about")), messages(), fileSummary(),
    section("first-rows", element("table", {}, element("tbody", {}, rows))),
    section("log-columns", fields(session.state.fields.log)),
    actions(button("make-customers", () => send("go-on"), "primary"), button("not-a-log", () => send("not-a-log"), "quiet"), goTo("other-file", "file")),
  ];
}
