// A match's page: its live table while it lasts, and then its replay.
"use strict";

(() => {
  const LINGER_MS = 2500;
  const RETRY_MS = 1000;
  const root = document.getElementById("table");
  const id = encodeURIComponent(root.dataset.match);
  const token = kept("sessionStorage", "token");
  let patienceMs = 30_000;

  /** An error has the server's `status`, and `passes` if asking again may work. */
  async function get(path, headers) {
    let response, data;
    try {
      const signal = AbortSignal.timeout(patienceMs);
      response = await fetch(`/api/matches/${id}/${path}`, { headers, signal });
      data = await response.json();
    } catch {
      throw Object.assign(new Error("the server did not answer"), { passes: true });
    }
    if (response.ok) return data;
    const { status } = response;
    throw Object.assign(new Error(data.error), { status, passes: status === 429 || status > 500 });
  }

  function watch() {
    let table = { interrupt: (text) => Sixgun.fill(root.firstElementChild, text) };
    let seen = false;
    wire(`/sockets/watch/${id}`, {
      hear({ match, update, over }) {
        if (match) table = Sixgun.live(root, match);
        if (update) table.update(update);
        seen ||= Boolean(update?.result);
        if (over) setTimeout(replay, seen ? LINGER_MS : 0, true);
      },
      trouble(text) {
        table.interrupt(text);
        // The connections that the browser keeps for requests may have died with this one.
        patienceMs = 5000;
      },
    });
  }

  async function replay(atTheEnd) {
    const trouble = document.getElementById("trouble");
    let summary;
    try {
      summary = await get("replay");
    } catch ({ message, passes }) {
      const onward = passes ? " Trying again…" : "";
      trouble.firstChild.textContent = `The replay could not be loaded: ${message}.${onward}`;
      trouble.hidden = false;
      document.getElementById("loading")?.remove();
      if (passes) setTimeout(replay, RETRY_MS * (1 + Math.random()), atTheEnd);
      return;
    }
    trouble.hidden = true;
    if (summary.result?.voided) document.getElementById("rated")?.replaceChildren("unrated");
    if (atTheEnd) history.replaceState(null, "", `#move=${summary.frames - 1}&view=all`);
    const page = (viewer, number) =>
      get(`replay/${{ "-2": "all", "-1": "public" }[viewer] ?? viewer}/${number}`);
    offerNotes(Sixgun.replay(root, { summary, page, download: `/matches/${id}/log` }));
  }

  /** The panel looks signed in exactly while the tab keeps a token. */
  function offerNotes(shown) {
    const panel = document.getElementById("notes");
    const form = panel.querySelector("form");
    const field = form.querySelector("input");
    const status = panel.querySelector("[role=status]");
    const [signOut, retry] = ["sign-out", "retry"].map((name) => document.getElementById(name));
    let latest = 0;

    function show(notes, text, failed = false) {
      latest += 1;
      shown.setNotes(notes);
      status.textContent = text;
      form.hidden = Boolean(token.get());
      signOut.hidden = !form.hidden && !notes.length;
      retry.hidden = !(failed && form.hidden);
      panel.open ||= Boolean(text);
    }

    async function signIn(given) {
      const ticket = ++latest;
      const { notes, message, passes } = /^[!-~]+$/.test(given)
        ? await get("notes", { Authorization: `Bearer ${given}` }).catch((error) => error)
        : { message: "that is not a token" };
      if (ticket !== latest) return;
      if (notes) {
        token.set(given);
        const found = `Your bots left ${Sixgun.count(notes.length, "note")} in this match.`;
        show(notes, notes.length ? `${found} Each is in the story, under its move.` : found);
      } else if (passes) show([], `Your notes could not be loaded: ${message}.`, true);
      else {
        token.forget();
        show([], `${Sixgun.capital(message)}.`);
      }
    }

    const resume = () => token.get() && signIn(token.get());

    form.onsubmit = (event) => {
      event.preventDefault();
      signIn(field.value.trim());
      form.reset();
    };
    signOut.onclick = () => {
      token.forget();
      show([], "You are signed out.");
    };
    retry.onclick = resume;
    // A browser keeps a page whole for Back, and by then its reader may have signed out elsewhere.
    addEventListener("pagehide", () => show([], ""));
    addEventListener("pageshow", ({ persisted }) => {
      if (!persisted) return;
      show([], "");
      resume();
    });
    panel.hidden = false;
    resume();
  }

  if ("live" in root.dataset) watch();
  else replay(false);
})();
