// Monster Gunslingers: Main Street, the hands and the holsters.
"use strict";

Sixgun.games.gunslingers = (() => {
  const { el, count, words } = Sixgun;
  const { UNKNOWN, card, cardName, slot, tag, captioned, seat, around } = Sixgun.pieces;

  // Reminders for the buttons. What may be played comes from the referee alone.
  const REMINDERS = {
    2: "draw two",
    3: "the others discard",
    4: "replace a street card",
    5: "the others show a holster card",
    6: "peek into a holster",
    7: "draw two, discard one",
    8: "swap with the street",
    9: "hide a street card",
    T: "peek at any card",
    J: "all give up a holster card",
    Q: "peek at the street, and may replace",
    K: "draw two",
    A: "two more turns",
  };
  const QUESTIONS = {
    PHASE_TURN: "Flip a card on Main Street, or choose one from your hand.",
    PHASE_DISCARD: "Choose a card to discard from your hand.",
    PHASE_REVEAL: "Choose a card in your holster to turn up.",
    PHASE_SURRENDER: "Choose a card in your holster to give up.",
    PHASE_KEEP_OR_REPLACE: "Keep the card that your Queen showed you, or replace it?",
  };
  const DOING = {
    PHASE_DISCARD: "must discard",
    PHASE_REVEAL: "must turn up a holster card",
    PHASE_SURRENDER: "must give up a holster card",
    PHASE_KEEP_OR_REPLACE: "keeps or replaces",
  };
  const EYE =
    "M12 5C6 5 2 10 1 12c1 2 5 7 11 7s10-5 11-7c-1-2-5-7-11-7zm0 2.5a4.5 4.5 0 0 0 0 9 4.5 4.5 0 0 0 0-9zm0 2a2.5 2.5 0 0 1 0 5 2.5 2.5 0 0 1 0-5z";

  const streetSpot = (position) => `street ${position}`;
  const holsterSpot = (number, position) => `holster ${number} ${position}`;
  const handSpot = (value) => `hand ${value}`;

  function tableCard(lying, spot, place) {
    const seen =
      lying.peeked_by.length > 0 && !lying.face_up && `seen by seat ${lying.peeked_by.join(", ")}`;
    const label = [
      `${place}: ${cardName(lying.card)}`,
      lying.face_up ? "face up" : "face down",
      seen,
    ];
    const text = label.filter(Boolean).join(", ");
    return card(
      lying.card,
      {
        "data-spot": spot,
        "data-face": `${lying.card} ${lying.face_up}`,
        "aria-label": text,
        title: text,
      },
      { class: !lying.face_up && lying.card !== UNKNOWN && "secret" },
      seen && el("span.peeked", Sixgun.icon(EYE), lying.peeked_by.join(" ")),
    );
  }

  function hand(cards) {
    if (cards[0] === UNKNOWN) {
      const label = { role: "img", "aria-label": count(cards.length, "unknown card") };
      return el(
        ".hand.closed",
        label,
        cards.map((value) => card(value)),
      );
    }
    return el(
      ".hand",
      cards.map((value) => card(value, { "data-spot": handSpot(value) })),
      !cards.length && slot(),
    );
  }

  function drawSeat(view, names, number) {
    const { hand: cards, holster, points } = view.seats[number];
    const holstered = [0, 1].map((position) =>
      holster[position]
        ? tableCard(
            holster[position],
            holsterSpot(number, position),
            `Seat ${number}'s holster ${position}`,
          )
        : slot(),
    );
    const extra =
      view.turn_seat === number && view.extra_turns > 0 && tag(`${view.extra_turns} extra`, "gold");
    return seat(
      {
        view,
        names,
        number,
        acting: view.to_act[0] === number,
        tags: extra,
        score: `${points} pts`,
      },
      el(
        ".holdings",
        captioned(`Hand of ${cards.length}`, hand(cards)),
        captioned("Holster", el(".holster", holstered)),
      ),
    );
  }

  function piles(view) {
    const top = view.discards.at(-1);
    return el(
      ".piles",
      captioned(
        `Deck ${view.deck_size}`,
        view.deck_size ? card(UNKNOWN, { class: "heap", "aria-label": "The deck" }) : slot(),
      ),
      captioned(
        `Discards ${view.discards.length}`,
        top ? card(top, { "data-spot": "discards" }) : slot(),
      ),
      captioned(
        "In play",
        view.resolving === UNKNOWN ? slot() : card(view.resolving, { "data-spot": "resolving" }),
      ),
    );
  }

  function showdown(view, names) {
    const { round, street, hands } = view.last_showdown;
    const gone = view.phase !== "PHASE_OVER";
    return el(
      ".showdown",
      el("p.caption", `Showdown of round ${round}`),
      el(
        ".row",
        gone &&
          el(
            ".shown",
            street.map((value) => card(value)),
            el("p", "Street"),
          ),
        hands.map((shown, number) =>
          el(
            ".shown",
            { class: shown.points > 0 && "won" },
            shown.holster.map((value) => card(value)),
            el(
              "p",
              el("bdi", names[number]),
              el("b", words(shown.category, "CATEGORY"), shown.points > 0 && ` +${shown.points}`),
            ),
          ),
        ),
      ),
    );
  }

  function draw(view, names) {
    const street = view.street.map((lying, position) =>
      captioned(
        [position, !lying.face_up && lying.card !== UNKNOWN && " hidden"],
        tableCard(lying, streetSpot(position), `Main Street ${position}`),
        position === view.resolving_position && tag("Queen's", "gold"),
      ),
    );
    const doing =
      view.ended || view.phase === "PHASE_OVER"
        ? "The match is over"
        : [el("bdi", names[view.to_act[0]]), ` ${DOING[view.phase] ?? "to play"}`];
    const middle = el(
      ".middle",
      el(
        ".town",
        el(".main-street", el("h2.sign", "Main Street"), el(".street", street)),
        piles(view),
      ),
      el(
        ".footing",
        el(
          "p.caption",
          `Round ${view.round} of ${view.options.rounds} · ${count(view.turns_taken, "turn")} taken · `,
          doing,
        ),
        view.discards.length > 0 &&
          el(
            "details",
            el("summary.caption", "All discards"),
            el(
              ".row",
              view.discards.map((value) => card(value)),
            ),
          ),
      ),
      view.last_showdown && showdown(view, names),
    );
    return around(view, (number) => drawSeat(view, names, number), middle);
  }

  function aim(target, view) {
    if (!target) return [];
    const swap = target.street !== undefined && target.holster !== undefined;
    return [
      target.street !== undefined && {
        spot: streetSpot(target.street),
        ask: "Choose the card to aim it at.",
      },
      target.holster !== undefined && {
        spot: holsterSpot(target.seat ?? view.seat, target.holster),
        ask: swap
          ? "Choose the card in your holster to swap for it."
          : "Choose the card to aim it at.",
      },
    ].filter(Boolean);
  }

  function route({ flip, play, holster, discard, reveal, surrender, keep }, view) {
    const fromHand = (value, button, primary) => [
      { spot: handSpot(value) },
      { button, primary, ask: `What will you do with the ${cardName(value)}?` },
    ];
    const reminder = (value) => REMINDERS[value["CARD_".length]];
    if (flip) return [{ spot: streetSpot(flip.position) }];
    if (play)
      return [
        ...fromHand(play.card, `Play: ${reminder(play.card)}`, true),
        ...aim(play.target, view),
      ];
    if (holster) {
      const button = holster.face_up
        ? `Holster face up: ${reminder(holster.card)}`
        : "Holster face down";
      const giveUp = {
        spot: holsterSpot(view.seat, holster.give_up),
        ask: "Your holster is full. Choose the card to give up.",
      };
      return [
        ...fromHand(holster.card, button, holster.face_up),
        ...(holster.give_up === undefined ? [] : [giveUp]),
        ...aim(holster.target, view),
      ];
    }
    if (discard) return [{ spot: handSpot(discard.card) }];
    if (reveal || surrender)
      return [{ spot: holsterSpot(view.seat, (reveal ?? surrender).position) }];
    return [{ button: keep ? "Keep it" : "Replace it" }];
  }

  return {
    draw,
    question: (view) => QUESTIONS[view.phase],
    ending: (view) =>
      view.phase === "PHASE_OVER" && `The last round, round ${view.round}, has had its showdown.`,
    routes: (action, view) => [route(action, view)],
  };
})();
