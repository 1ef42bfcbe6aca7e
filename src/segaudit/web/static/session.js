// The page shows what the server says and sends back what was typed. It decides nothing itself.

export const query = new URLSearchParams(location.search);
export const session = {
  lang: query.get("lang") ?? (navigator.language.startsWith("de") ? "de" : "en"),
  fixtures: null,
  state: null,
  show: null, // set by page.js, so that no module has to import it
};

export const text = (code) => session.fixtures.texts[code];

export function address(path, more = {}) {
  return `${path}?${new URLSearchParams({ token: query.get("token"), lang: session.lang, ...more })}`;
}

export async function ask(path, options, more) {
  try {
    return await (await fetch(address(path, more), options)).json();
  } catch {
    return { problems: [{ text: text("lost"), cures: [] }] };
  }
}

// One request after the other: an entry must have arrived before the click that follows it.
let queue = Promise.resolve();

function post(path, body, more, redraws) {
  queue = queue.then(async () => {
    document.body.ariaBusy = String(redraws);
    const next = await ask(path, { method: "POST", body }, { revision: session.state.revision, ...more });
    document.body.ariaBusy = "false";
    if (redraws || next.stale || !next.step) session.show({ ...session.state, stale: false, ...next });
    else session.state.revision = next.revision;
  });
  return queue;
}

export const send = (action, body = {}) => post(`/api/${action}`, JSON.stringify(body), {}, true);
export const enter = (entry, redraws = false) => post("/api/enter", JSON.stringify(entry), {}, redraws);

export function complain(words) {
  session.show({ ...session.state, problems: [{ text: words, cures: [] }] });
}

export function upload(file, role = "data") {
  if (!file) return;
  if (file.size > session.fixtures.uploadBytes) complain(text("too-large"));
  else post("/api/upload", file, { name: file.name, as: role }, true);
}
