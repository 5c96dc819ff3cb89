// Liar's Dice: each seat's cup, and the bid that stands.
"use strict";

Sixgun.table = (() => {
  const { el } = Sixgun;
  const { pipDie } = Sixgun.pieces;

  const die = (face) => (face ? pipDie(face) : el("span.covered", { "aria-label": "hidden" }, "?"));
  const claim = ({ count, face }) => [`${count} × `, die(face)];

  function draw(view, names) {
    const cups = view.cups.map(({ dice }, seat) =>
      el(
        ".cup",
        { class: seat === view.actor && "to-move", "data-keep-in-view": seat === view.seat && "" },
        el("strong", names[seat]),
        el(".cup-dice", dice.length ? dice.map(die) : "Out"),
      ),
    );
    const bid = view.bids.at(-1);
    const last = view.last_showdown;
    return [
      el(".cups", cups),
      el(".standing-bid", bid ? [`${names[bid.seat]} bids `, claim(bid)] : "No bid yet"),
      last && el(".standing-bid", `${names[last.loser]} lost the last round, on `, claim(last.bid)),
    ];
  }

  const question = (view) => (view.bids.length ? "Bid higher, or call liar." : "Open the bidding.");

  // A bid takes two clicks, so that there are not 180 buttons.
  const routes = ({ count, face }) =>
    count
      ? [[{ button: `Bid on ${face}s` }, { button: `${count}`, ask: "How many?" }]]
      : [[{ button: "Call liar" }]];

  const whyOut = (view) => (view.out.includes(view.seat) ? "You have no dice left." : "");

  return { draw, question, routes, whyOut };
})();
