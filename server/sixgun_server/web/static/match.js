// A match's page: its live table while it lasts, and then its replay.
"use strict";

(() => {
  const LINGER_MS = 2500;
  const root = document.getElementById("table");
  const id = encodeURIComponent(root.dataset.match);
  const token = kept("sessionStorage", "token");

  async function get(path, headers) {
    const response = await fetch(`/api/matches/${id}/${path}`, { headers });
    const data = await response
      .json()
      .catch(() => ({ error: `the server answered ${response.status}` }));
    if (!response.ok) throw Object.assign(new Error(data.error), { status: response.status });
    return data;
  }

  function watch() {
    const notice = Sixgun.el("p.notice", { role: "status" }, "Finding the table…");
    let table = { status: (text) => Sixgun.fill(notice, text) };
    let seen = false;
    root.append(notice);
    wire(`/sockets/watch/${id}`, {
      hear({ match, update, over }) {
        if (match) table = Sixgun.live(root, match);
        if (update) table.update(update);
        seen ||= Boolean(update);
        if (over) setTimeout(replay, seen ? LINGER_MS : 0, true);
      },
      trouble: (text) => table.status(text, true),
    });
  }

  async function replay(atTheEnd) {
    let summary;
    try {
      summary = await get("replay");
    } catch (error) {
      const trouble = document.getElementById("trouble");
      trouble.firstChild.textContent = `${Sixgun.capital(error.message)}.`;
      trouble.hidden = false;
      return;
    }
    if (summary.result?.voided) document.getElementById("rated")?.replaceChildren("unrated");
    if (atTheEnd) history.replaceState(null, "", `#move=${summary.frames - 1}&view=all`);
    const page = (viewer, number) =>
      get(`replay/${{ "-2": "all", "-1": "public" }[viewer] ?? viewer}/${number}`);
    offerNotes(Sixgun.replay(root, { summary, page, download: `/matches/${id}/log` }));
  }

  function offerNotes(shown) {
    const panel = document.getElementById("notes");
    const form = panel.querySelector("form");
    const field = form.querySelector("input");
    const status = panel.querySelector("[role=status]");
    const signOut = document.getElementById("sign-out");

    function show(notes, text, signedIn) {
      shown.setNotes(notes);
      status.textContent = text;
      form.hidden = signedIn;
      signOut.hidden = !signedIn;
      panel.open = true;
    }

    async function signIn(given) {
      try {
        if (!/^[!-~]+$/.test(given)) throw new Error("that is not a token");
        const { notes } = await get("notes", { Authorization: `Bearer ${given}` });
        token.set(given);
        const found = `Your bots left ${Sixgun.count(notes.length, "note")} in this match`;
        show(
          notes,
          notes.length ? `${found}. Each is in the story, under its move.` : `${found}.`,
          true,
        );
      } catch (error) {
        if (error.status === 401) token.forget();
        show([], `${Sixgun.capital(error.message)}.`, false);
      }
    }

    form.onsubmit = (event) => {
      event.preventDefault();
      signIn(field.value.trim());
      form.reset();
    };
    signOut.onclick = () => {
      token.forget();
      show([], "You are signed out.", false);
    };
    panel.hidden = false;
    if (token.get()) signIn(token.get());
  }

  if ("live" in root.dataset) watch();
  else replay(false);
})();
