// A visitor's match. The tab keeps the key to the seat, so a reload sits down in it again.
"use strict";

(() => {
  const [root, form, news, resign, replay, again] = [
    "table",
    "deal",
    "news",
    "resign",
    "replay",
    "again",
  ].map((id) => document.getElementById(id));
  const ticket = kept("sessionStorage", `seat at ${root.dataset.ladder}`);
  const NO_NEWS = { view: null, sentences: [], result: null };

  function say(text) {
    news.hidden = !text;
    news.textContent = text;
  }

  function sit(greeting) {
    let table, asked;
    ticket.set(greeting);
    form.hidden = true;
    say("Shuffling…");

    const ask = (turn) =>
      table.turn(turn, async (move) => line.send({ turn_id: turn.turn_id, move }));

    const line = wire(`/sockets/play/${root.dataset.ladder}`, {
      greet: () => greeting,

      hear({ match, turn, withdrawn, refused, update, over }) {
        if (match) {
          greeting.match_id = root.dataset.match = match.match_id;
          ticket.set(greeting);
          table ??= Sixgun.play(root, match);
          table.status("");
          say("");
          resign.hidden = false;
        }
        if (turn) {
          // After a lost connection the open turn comes again, with sentences that were told.
          const repeated = asked?.turn_id === turn.turn_id;
          asked = { ...turn, sentences: [] };
          ask(repeated ? asked : turn);
        }
        if (withdrawn) {
          table.update(NO_NEWS);
          if (withdrawn.timed_out)
            table.status("Your time ran out, so the default move was played.", true);
        }
        if (refused) {
          ask(asked);
          table.status(refused, true);
        }
        if (update) table.update(update);
        if (over) leave();
      },

      trouble(text, final) {
        if (table) table.status(text, true);
        else say(text);
        if (!final) return;
        if (table) table.update(NO_NEWS);
        form.hidden = Boolean(table);
        leave();
      },
    });

    function leave() {
      ticket.forget();
      resign.hidden = true;
      again.hidden = replay.hidden = !table;
      replay.href = `/matches/${greeting.match_id}`;
    }

    resign.onclick = () => {
      if (!confirm("Resign this match?")) return;
      try {
        line.send({ resign: true });
        table.update(NO_NEWS);
        table.status("You have resigned.");
        leave();
      } catch (error) {
        table.status(`You have not resigned: ${error.message}.`, true);
      }
    };
  }

  form.onsubmit = (event) => {
    event.preventDefault();
    const bytes = crypto.getRandomValues(new Uint8Array(16));
    const key = Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
    sit({ key, opponent: form.elements.opponent.value });
  };
  if (ticket.get()) sit(ticket.get());
  else form.hidden = false;
})();
