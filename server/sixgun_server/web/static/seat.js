// A visitor's match. The tab keeps the key to the seat, so a reload sits down in it again.
// The page says that a move or a resignation has happened only once the server does.
"use strict";

(() => {
  const [root, form, news, resign, onward, replay] = [
    "table",
    "deal",
    "news",
    "resign",
    "onward",
    "replay",
  ].map((id) => document.getElementById(id));
  const stored = kept("sessionStorage", `seat at ${root.dataset.ladder}`);
  const { away } = root.dataset;

  function say(text) {
    news.hidden = !text;
    Sixgun.fill(news, text);
  }

  /** A ticket has the seat's `key`, the `opponent`, the `match_id`, and whether it is `resigning`. */
  function sit(ticket, retired) {
    let table;
    let unconfirmed = null;
    const save = () => (retired ? history.replaceState(ticket, "", "#result") : stored.set(ticket));
    save();
    form.hidden = true;
    say(ticket.match_id ? "Finding your seat…" : "Shuffling…");

    /** The ticket moves to this history entry: a reload or Back finds it, and a new visit does not. */
    function retire() {
      if (retired && !onward.hidden) return;
      if (!retired) stored.forget();
      retired = true;
      save();
      resign.hidden = true;
      onward.hidden = false;
    }

    function explainForfeit({ forfeited, resigned }) {
      if (!forfeited) return "";
      if (!resigned) return "You missed three moves in a row, so your seat is forfeited.";
      if (ticket.resigning) return "You have resigned.";
      return `You were away for ${away}, so your seat was resigned.`;
    }

    function sendResignation() {
      line.send({ resign: true });
      table.wait("Sending your resignation…");
    }

    function onMatch(match) {
      ticket.match_id = root.dataset.match = match.match_id;
      save();
      table ??= Sixgun.play(root, match, onward);
      table.restart();
      say("");
      replay.href = `/matches/${match.match_id}`;
      resign.hidden = retired;
      if (ticket.resigning && !retired) sendResignation();
    }

    function onUpdate(update) {
      const own = update.result ? update.result.seats[table.seat] : update;
      const out = table.whyOut(update.view) || (update.out ? "You are out." : "");
      const exit = explainForfeit(own ?? {}) || out;
      if (update.turn_id !== unconfirmed) unconfirmed = null;
      // Resign is hidden first, so that the table takes the focus back from it.
      if (exit || update.result) retire();
      replay.hidden = !update.result;
      table.update(update, exit);
      if (ticket.resigning && !retired) table.wait("Sending your resignation…");
    }

    function onTurn(turn) {
      if (ticket.resigning) return;
      const isNew = table.turn(turn, (move) => {
        unconfirmed = turn.turn_id;
        line.send({ turn_id: turn.turn_id, move });
      });
      if (isNew && unconfirmed === turn.turn_id)
        table.status("Your move did not reach the server. Choose again.", true);
    }

    const tabs = seatTabs(ticket.key);
    const line = wire(`/sockets/play/${root.dataset.ladder}`, {
      greet: () => ticket,

      async displaced() {
        table?.wait("Finding your seat…");
        await tabs.whenFree((takeBack) => {
          const button = Sixgun.el("button", { type: "button", onclick: takeBack }, "Play here");
          table?.wait("");
          (table?.status ?? say)(["This match is open in another tab. ", button]);
          resign.hidden = true;
        });
      },

      hear({ match, update, turn, timed_out, refused, over }) {
        if (over) tabs.close();
        if (match) onMatch(match);
        if (update) onUpdate(update);
        if (turn) onTurn(turn);
        if (timed_out) table.status("Your time ran out, so the default move was played.", true);
        if (refused) table.refuse(refused);
      },

      trouble(text, final) {
        if (table) {
          const warning = final || retired ? "" : ` After ${away} away, your seat is resigned.`;
          table.wait(ticket.resigning && !retired ? "Your resignation is not confirmed yet." : "");
          table.status(text + warning, true);
        } else say(text);
        if (!final) return;
        tabs.close();
        stored.forget();
        history.replaceState(null, "", location.pathname);
        resign.hidden = true;
        form.hidden = Boolean(table);
        onward.hidden = !table;
      },
    });

    resign.onclick = () => {
      if (!confirm("Resign this match?")) return;
      ticket.resigning = true;
      save();
      sendResignation();
    };
  }

  form.onsubmit = (event) => {
    event.preventDefault();
    const bytes = crypto.getRandomValues(new Uint8Array(16));
    const key = Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
    sit({ key, opponent: form.elements.opponent.value }, false);
  };
  if (history.state?.key) sit(history.state, true);
  else if (stored.get()) sit(stored.get(), false);
  else form.hidden = false;
})();
