import { actions, button, element, filePicker, goTo, heading, lead, messages, note } from "./controls.js";
import { send, session, text, upload } from "./session.js";

const mayDiscard = () => !session.state.hasResult || confirm(text("discard"));

export function open(file) {
  if (file && mayDiscard()) upload(file);
}

export function fileScreen() {
  const { file, hasResult } = session.state;
  const picker = filePicker("picker", (chosen) => {
    open(chosen);
    picker.value = ""; // so that the same file can be chosen again
  });
  const choices = actions(button("choose", () => picker.click(), "primary"), button("demo", () => mayDiscard() && send("demo")));
  return [
    heading("file-title"), lead(text("intro")), messages(),
    element("div", { className: "drop" }, lead(text("drop")), choices, note(text("formats")), picker),
    note(text("private")),
    file && actions(hasResult ? goTo("to-result", "result", "") : goTo("to-entries", "declare", "")),
  ];
}
