import { actions, button, commands, element, folded, goTo, heading, lead, list, messages, section } from "./controls.js";
import { send, session, text } from "./session.js";

export function reviewScreen() {
  const { file, recipe, rules, declaration, protocol } = session.state;
  const entries = [[text("data"), file], ...declaration];
  return [
    heading("review-title"), lead(text("review-about")), messages(),
    section("recipe", element("p", { id: "recipe" }, recipe.join(" ")), list(rules)),
    actions(button("start", () => send("start"), "primary"), goTo("change", "declare")),
    element("section", {}, element("dl", {}, entries.map(([term, words]) => [element("dt", {}, term), element("dd", {}, words)]))),
    commands(), folded("whole-protocol", element("pre", {}, protocol)),
  ];
}
