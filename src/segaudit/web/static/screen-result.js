import { actions, button, commands, download, element, fetched, folded, goTo, heading, messages, note } from "./controls.js";
import { session, text } from "./session.js";

// In a shadow root the report keeps its own styles, and unlike a frame it prints across pages.
async function fill(host) {
  const answer = await fetched("report.html");
  if (!answer) return;
  const report = new DOMParser().parseFromString(await answer.text(), "text/html");
  host.attachShadow({ mode: "open" }).append(report.querySelector("style"), report.querySelector("main"));
}

export function resultScreen() {
  const report = element("div", { id: "report" });
  const names = Object.keys(session.state.downloads);
  const first = names.filter((name) => name === "report.html" || name.endsWith(".xlsx"));
  if (!session.state.problems.length) fill(report);
  return [
    heading("result-title"), messages(),
    actions(first.map(download), button("print", () => print()), goTo("change", "declare"), goTo("other-file", "file")),
    folded("more-downloads", note(text("downloads-about")), actions(names.filter((name) => !first.includes(name)).map(download)), commands()),
    report,
  ];
}
