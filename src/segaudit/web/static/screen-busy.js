import { actions, button, element, heading, messages, note } from "./controls.js";
import { ask, send, session, text } from "./session.js";

async function follow(bar, pace) {
  for (let pause = 60; bar.isConnected; pause = Math.min(2 * pause, 300)) {
    await new Promise((resume) => setTimeout(resume, pause));
    const next = await ask("/api/state");
    if (!bar.isConnected) return;
    if (next.step && next.step !== session.state.step) return session.show(next);
    bar.value = next.share ?? bar.value;
    pace.textContent = next.pace ?? next.problems[0].text;
  }
}

export function busyScreen() {
  const { step, share } = session.state;
  const bar = element("progress", { value: share, ariaLabel: text(`${step}-title`) });
  const pace = element("p", { id: "pace" }, session.state.pace);
  setTimeout(follow, 0, bar, pace);
  return [heading(`${step}-title`), messages(),
    element("section", {}, bar, pace, note(text("running-about")), actions(button("cancel", () => send("cancel"))))];
}
