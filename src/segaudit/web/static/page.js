// The frame around the screens: steps, language, and the browser's Back and Forward.

import { element } from "./controls.js";
import { busyScreen } from "./screen-busy.js";
import { declareScreen } from "./screen-declare.js";
import { fileScreen, open } from "./screen-file.js";
import { logScreen } from "./screen-log.js";
import { resultScreen } from "./screen-result.js";
import { reviewScreen } from "./screen-review.js";
import { ask, query, send, session, text } from "./session.js";

// Each screen, and the step of the header that it belongs to.
const screens = {
  file: [fileScreen, "file"],
  log: [logScreen, "declare"],
  declare: [declareScreen, "declare"],
  checking: [busyScreen, "review"],
  review: [reviewScreen, "review"],
  running: [busyScreen, "result"],
  result: [resultScreen, "result"],
};

let isTravelling = false; // by Back or Forward, which must add nothing to the history

function remember(step) {
  if (screens[step][0] === busyScreen || history.state?.step === step) return;
  history[isTravelling || !history.state ? "replaceState" : "pushState"]({ step }, "");
}

session.show = (next) => {
  const stays = next.step === session.state?.step;
  const focused = document.activeElement?.id;
  session.state = next;
  const [draw, current] = screens[next.step];
  const steps = ["file", "declare", "review", "result"].map((step) =>
    element("li", { ariaCurrent: step === current ? "step" : null }, text(`step-${step}`)));
  document.getElementById("steps").replaceChildren(...steps);
  const screen = document.getElementById("screen");
  screen.replaceChildren(...draw().flat(3).filter(Boolean));
  remember(next.step);
  const kept = stays && !next.problems.length && !next.notice && document.getElementById(focused);
  if (!kept) scrollTo(0, 0);
  (kept || screen.querySelector(".problems") || screen.querySelector("h1")).focus();
};

async function load() {
  query.set("lang", session.lang);
  history.replaceState(history.state, "", `?${query}`);
  document.documentElement.lang = session.lang;
  session.fixtures = await ask("/api/fixtures");
  document.getElementById("language").textContent = text("other-language");
  session.show(await ask("/api/state"));
}

document.getElementById("language").onclick = () => {
  session.lang = session.lang === "en" ? "de" : "en";
  load();
};
addEventListener("popstate", async (event) => {
  isTravelling = true;
  await send("go", { step: event.state?.step ?? "file" });
  isTravelling = false;
});
addEventListener("dragover", (event) => event.preventDefault());
addEventListener("drop", (event) => {
  event.preventDefault();
  if (session.state.step === "file") open(event.dataTransfer.files[0]);
});
load();
