// 25 Outlaws: the gangs, their money and wanted posters, the pot and the duels.
"use strict";

Sixgun.games.outlaws = (() => {
  const { el, words, icon } = Sixgun;
  const {
    UNKNOWN,
    STAR,
    card,
    cardName,
    pipDie,
    chips,
    portrait,
    tombstone,
    slot,
    tag,
    captioned,
    seat,
    around,
  } = Sixgun.pieces;

  // As printed on the gangs' cards. A view names a gang only by its number.
  const GANG_SPEEDS = ["1 2 3 4 5", "2 2 3 4 4", "1 1 3 5 5", "1 3 3 3 5", "2 2 2 3 6"];
  const REWARDS = {
    REWARD_HAIR_TRIGGER: ["Hair Trigger", "+1"],
    REWARD_STEADY_HAND: ["Steady Hand", "+2"],
    REWARD_DEAD_EYE: ["Dead Eye", "+3"],
    REWARD_FAST_HORSE: ["Fast Horse", "get away"],
    REWARD_PARDON: ["Pardon", "no longer wanted"],
    REWARD_UP_THE_SLEEVE: ["Up the Sleeve", "swap a card"],
    REWARD_BANK_JOB: ["Bank Job", "rob the bank"],
  };
  const PHASES = {
    PHASE_DRAFT: ["Picking gangs", "Pick your gang. The numbers are its five speeds."],
    PHASE_PICK: ["Who plays?", "Choose the outlaw who plays this hand."],
    PHASE_BET: ["Betting", "Your bet."],
    PHASE_SHERIFF: ["The sheriff", "The sheriff has come. Will you use a card?"],
    PHASE_BUY: ["Rewards", "Choose an outlaw to buy a reward card for $30, or pass."],
    PHASE_HOLDUP: ["Holdup", "Choose an outlaw to make a holdup, or pass."],
    PHASE_ANSWER: ["Holdup", "You are being held up. In a fight, the loser dies and the winner takes its money."],
    PHASE_DUEL: ["Duel", "Will you use a card in this duel?"],
    PHASE_OVER: ["The end"],
  };
  const SHERIFF_FACE = 4;
  const CHIP = 10;
  const MONEY_TO_STAY = 100;

  const outlawSpot = (number, place) => `outlaw ${number} ${place}`;
  const cardSpot = (number, index) => `card ${number} ${index}`;
  const face = (view, who) => 3 * view.seats[who.seat].gang + who.outlaw;
  const isWho = (who, number, place) => who?.seat === number && who.outlaw === place;
  const rewardName = (reward) => REWARDS[reward]?.[0] ?? "Reward";
  const wantedName = (wanted) => words(wanted, "WANTED").toLowerCase();

  function poster(wanted) {
    const [, colour, rank] = wanted.split("_");
    const label = `Wanted: ${wantedName(wanted)}`;
    return el(
      "span.handbill",
      { class: colour.toLowerCase(), role: "img", "aria-label": label, title: label },
      el("small", "Wanted"),
      rank === "TEN" ? "10" : rank[0],
      el("small.suits", colour === "RED" ? "♥♦" : "♠♣"),
    );
  }

  function drawOutlaw(view, number, place) {
    const { outlaws, playing } = view.seats[number];
    const outlaw = outlaws[place];
    const { alive, speed, money, wanted } = outlaw;
    const role = isWho(view.holdup?.robber, number, place)
      ? "robber"
      : isWho(view.holdup?.rival, number, place) && "held up";
    const state = !alive
      ? "dead"
      : role || (playing === place ? "playing" : outlaw.played && "played");
    const label = [
      `Seat ${number}'s outlaw ${place}`,
      state,
      `speed ${speed || "unknown"}`,
      `$${money}`,
    ];
    return el(
      ".member",
      el(
        ".outlaw",
        {
          "data-spot": outlawSpot(number, place),
          role: "img",
          "aria-label": label.filter(Boolean).join(", "),
        },
        { "data-state": state },
        alive ? portrait(face(view, { seat: number, outlaw: place })) : tombstone(),
        el("span.place", place),
        el(
          "span.pace",
          {
            class: outlaw.speed_shown && "public",
            title: outlaw.speed_shown ? "Speed, known to all" : "Speed, still secret",
          },
          speed || "?",
        ),
        el("span.state", alive && state),
        el("span.purse", alive ? `$${money}` : "R.I.P."),
      ),
      el(
        ".belongings",
        outlaw.has_reward &&
          el(
            "span.reward",
            { class: outlaw.reward in REWARDS && "known" },
            rewardName(outlaw.reward),
          ),
        wanted.map(poster),
      ),
    );
  }

  function drawSeat(view, names, number) {
    const gang = view.seats[number];
    const picked = gang.gang !== undefined;
    const tags = [
      view.round > 0 && view.dealer === number && tag("Dealer"),
      gang.out_in_round > 0 && tag(`Out in round ${gang.out_in_round}`, "alarm"),
    ];
    const cards = [0, 1].map((index) =>
      gang.cards[index]
        ? card(gang.cards[index], { "data-spot": cardSpot(number, index) })
        : slot(),
    );
    const aside = gang.set_aside.map((value) =>
      el("p.caption", value === UNKNOWN ? "Swapped a card" : `Set aside the ${cardName(value)}`),
    );
    const putAway = gang.put_away.some(Boolean) ? ` · put away ${gang.put_away.join(" ")}` : "";
    return seat(
      {
        view,
        names,
        number,
        acting: view.actor === number,
        tags,
        score: picked && chips(gang.money),
      },
      { "data-gang": gang.gang, class: gang.out_in_round > 0 && "out" },
      picked
        ? [
            el(
              ".camp",
              el(
                ".gang",
                gang.outlaws.map((_, place) => drawOutlaw(view, number, place)),
              ),
              el(
                ".poker",
                { class: gang.folded && "folded" },
                el(".pair", cards),
                gang.folded
                  ? tag("Folded")
                  : view.phase === "PHASE_BET" && gang.bet > 0 && chips(gang.bet),
                aside,
              ),
            ),
            el("p.caption.speeds", `Gang ${gang.gang}: ${GANG_SPEEDS[gang.gang]}${putAway}`),
          ]
        : el("p.caption.unpicked", "No gang yet"),
    );
  }

  function draft(view) {
    const free = [...GANG_SPEEDS.keys()].filter(
      (gang) => !view.seats.some((each) => each.gang === gang),
    );
    return el(
      ".row.draft",
      free.map((gang) =>
        el(
          ".gang-card",
          {
            "data-spot": `gang ${gang}`,
            "data-gang": gang,
            role: "img",
            "aria-label": `Gang ${gang}, speeds ${GANG_SPEEDS[gang]}`,
          },
          el(
            ".faces",
            [0, 1, 2].map((place) => portrait(3 * gang + place)),
          ),
          el("b", `Gang ${gang}`),
          GANG_SPEEDS[gang],
        ),
      ),
    );
  }

  function duellist(view, names, side, spot, lost) {
    const { who, speed, bonus, rolls } = side;
    const ties = rolls.slice(0, -1);
    return el(
      ".duellist",
      { class: lost && "lost", "data-gang": who ? view.seats[who.seat].gang : "law" },
      el(
        ".row",
        el(".cameo", portrait(who ? face(view, who) : SHERIFF_FACE), !who && icon(STAR)),
        rolls.length > 0 && pipDie(rolls.at(-1), { "data-spot": `${spot} ${view.duel.round}` }),
      ),
      el(
        "p.caption.who",
        who
          ? [el("bdi", names[who.seat]), el("span.visually-hidden", `, outlaw ${who.outlaw}`)]
          : "The sheriff",
      ),
      el(
        "p.caption",
        `Speed ${speed || "?"}`,
        bonus > 0 && ` + ${bonus}`,
        ties.length > 0 && `, tied on ${ties.join(", ")}`,
      ),
    );
  }

  function gunfight(view, names) {
    const { duel, holdup } = view;
    const box = (title, current, ...sides) =>
      el(
        ".scene.gunfight",
        { class: current && "current" },
        el("p.heading", title),
        el(".sides", sides[0], el("b.against", "vs"), sides[1]),
      );
    if (view.phase === "PHASE_ANSWER") {
      const side = (who) =>
        duellist(view, names, {
          who,
          speed: view.seats[who.seat].outlaws[who.outlaw].speed,
          rolls: [],
        });
      return box("Hands up!", true, side(holdup.robber), side(holdup.rival));
    }
    if (!duel) return el(".scene", el("p.caption", "No duel yet"));
    const on = duel.outcome === "OUTCOME_UNSPECIFIED";
    const title = on
      ? "Draw!"
      : `${duel.outcome === "OUTCOME_ESCAPED" ? "Getaway" : "Duel"} in round ${duel.round}`;
    return box(
      title,
      on,
      duellist(view, names, duel.attacker, "attacker", duel.outcome === "OUTCOME_DEFENDER_WON"),
      duellist(view, names, duel.defender, "defender", duel.outcome === "OUTCOME_ATTACKER_WON"),
    );
  }

  function lastPot({ showdown }, names) {
    if (!showdown) return el(".scene", el("p.caption", "No pot paid yet"));
    const winner = ({ who, cards, category, won }) =>
      el(
        ".winner",
        cards.length > 0 &&
          el(
            ".row",
            [...cards, showdown.shared].map((value) => card(value)),
          ),
        el("p.caption.who", el("bdi", names[who.seat])),
        el("p.caption", `${cards.length ? words(category, "CATEGORY") : "Unopposed"}, $${won}`),
      );
    return el(
      ".scene",
      el("p.heading", `Pot of round ${showdown.round}`),
      el(".row", showdown.hands.filter((hand) => hand.won > 0).map(winner)),
    );
  }

  function saloon(view, names) {
    const pile = (name, discards) =>
      el("p.caption", `${name} discards: ${discards.join(", ") || "none"}`);
    return [
      el(
        ".saloon",
        lastPot(view, names),
        el(
          ".kitty",
          captioned("Bank", chips(view.bank)),
          captioned(
            "Shared",
            view.shared === UNKNOWN ? slot() : card(view.shared, { "data-spot": "shared" }),
          ),
          captioned(
            view.phase === "PHASE_BET" ? `Pot, stake $${view.stake}` : "Pot",
            chips(view.pot),
          ),
        ),
        gunfight(view, names),
      ),
      el(
        "details",
        el(
          "summary.caption",
          `Reward deck ${view.reward_deck_size} · Wanted deck ${view.wanted_deck_size}`,
        ),
        pile("Reward", view.reward_discards.map(rewardName)),
        pile("Wanted", view.wanted_discards.map(wantedName)),
      ),
    ];
  }

  function draw(view, names) {
    const middle = el(
      ".middle",
      el("h2.sign", view.round > 0 && `Round ${view.round} · `, PHASES[view.ended ? "PHASE_OVER" : view.phase][0]),
      view.phase === "PHASE_DRAFT" ? draft(view) : saloon(view, names),
    );
    return around(view, (number) => drawSeat(view, names, number), middle);
  }

  function route(action, view) {
    const { pick_gang, pick_outlaw, buy, hold_up, raise_to, use_card } = action;
    const own = ({ outlaw }) => ({ spot: outlawSpot(view.seat, outlaw) });
    if (pick_gang) return [{ spot: `gang ${pick_gang.gang}` }];
    if (pick_outlaw || buy) return [own(pick_outlaw ?? buy)];
    if (hold_up) {
      return [
        own(hold_up),
        {
          spot: outlawSpot(hold_up.rival_seat, hold_up.rival_outlaw),
          ask: "Choose the rival to hold up.",
        },
      ];
    }
    if (use_card) {
      const [name, effect] = REWARDS[use_card.card];
      const use = { button: `Outlaw ${use_card.outlaw}'s ${name}: ${effect}` };
      if (use_card.card !== "REWARD_UP_THE_SLEEVE") return [use];
      return [
        use,
        { spot: cardSpot(view.seat, use_card.card_index), ask: "Choose the card to set aside." },
      ];
    }
    if (raise_to) return [{ button: `Raise to $${raise_to.stake}` }];
    if (action.call) {
      const owed = view.stake - view.seats[view.seat].bet;
      return [{ button: owed ? `Call $${owed}` : "Check", primary: true }];
    }
    if (action.cower || action.fight) {
      const { money } = view.seats[view.seat].outlaws[view.holdup.rival.outlaw];
      const half = CHIP * Math.floor(money / CHIP / 2);
      return [{ button: action.cower ? `Cower: pay $${half}` : `Fight: risk life and $${money}` }];
    }
    if (action.decline) return [{ button: "Pass" }];
    return [{ button: Sixgun.capital(Object.keys(action)[0]) }];
  }

  function question(view, actions) {
    const asksForCard = view.phase === "PHASE_SHERIFF" || view.phase === "PHASE_DUEL";
    const hasCard = !asksForCard && actions.some((action) => action.use_card);
    return PHASES[view.phase][1] + (hasCard ? " You may also use a reward card." : "");
  }

  function ending(view, names) {
    if (view.phase !== "PHASE_OVER") return "";
    const solvent = names.filter((_, number) => view.seats[number].money >= MONEY_TO_STAY);
    return solvent.length === 1
      ? `Every gang but ${solvent[0]}'s is under $${MONEY_TO_STAY}.`
      : `The last round, round ${view.round}, is over, so money decides.`;
  }

  return {
    draw,
    question,
    ending,
    whyOut: (view) =>
      view.seats[view.seat].out_in_round > 0 &&
      `You are out: your gang fell under $${MONEY_TO_STAY}.`,
    routes: (action, view) => [route(action, view)],
  };
})();
