// The table of a game that has no script: its view in the game's own words, and a button a move.
"use strict";

Sixgun.table = {
  style: "default-table",

  draw({ text }, names, own) {
    const { el, pieces } = Sixgun;
    const seat = (_, number) => pieces.seat({ view: { seat: own }, names, number });
    return [
      el(".rail", names.map(seat)),
      el("pre.view", { "data-keep-in-view": "" }, pieces.prose(text)),
    ];
  },

  question: () => "Your move.",
  routes: (action, view, isDefault, words) => [[{ button: Sixgun.capital(words) }]],
};
