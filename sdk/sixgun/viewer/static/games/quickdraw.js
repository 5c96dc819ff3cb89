// 9-Shooter Quick Draw: each seat's dice and locks, and the two gunslingers in the street.
"use strict";

Sixgun.games.quickdraw = (() => {
  const { el, icon, count } = Sixgun;
  const { STAR, card, cardName, die, portrait, tombstone, tag, captioned, seat, around } =
    Sixgun.pieces;

  const PADLOCK =
    "M12 2a5 5 0 0 0-5 5v3H5v12h14V10h-2V7a5 5 0 0 0-5-5zm0 2.5A2.5 2.5 0 0 1 14.5 7v3h-5V7A2.5 2.5 0 0 1 12 4.5z";
  const CARDS = {
    ACTION_CARD_HEAD_START: ["Head Start", "they wait two rolls"],
    ACTION_CARD_BUTTERFINGERS: ["Butterfingers", "they lose a lock"],
    ACTION_CARD_FAN_THE_HAMMER: ["Fan the Hammer", "re-roll any dice"],
    ACTION_CARD_DUCK: ["Duck", "cancel their card"],
  };
  const DOING = {
    QUESTION_PICK: "Picking",
    QUESTION_LOCK: "Locking",
    QUESTION_MOVE: "To roll",
    QUESTION_DUCK: "Duck or allow",
    QUESTION_CALL: "May call a foul",
  };
  const BUTTONS = {
    allow: "Allow it",
    duck: "Duck",
    call_foul: "Call a foul",
    let_go: "Let it go",
  };

  const dieSpot = (number, index) => `die ${number} ${index}`;
  const cardSpot = (number, kind) => `card ${number} ${kind}`;
  const handWords = (gunslinger) => gunslinger.hand.map(cardName).join(", ");

  /** `hit` holds the faces that the other seat has locked. */
  function gunslingerCard(gunslinger, hit, ...parts) {
    if (!gunslinger.number)
      return el(
        ".gunslinger.hidden",
        { role: "img", "aria-label": "An unknown gunslinger" },
        icon(STAR),
      );
    return el(
      ".gunslinger",
      {
        role: "img",
        "aria-label": `Gunslinger ${gunslinger.number}: ${handWords(gunslinger)}`,
        "data-cloth": gunslinger.number % 3,
      },
      el(".likeness", portrait(gunslinger.number), el("b", `No. ${gunslinger.number}`)),
      el(
        ".bounty",
        gunslinger.hand.map((value) => card(value, { class: hit.includes(value) && "hit" })),
      ),
      parts,
    );
  }

  function tray({ faces, locked }, number) {
    const drawDie = (value, index) => {
      const held = locked.includes(index);
      const label = `Seat ${number}'s die ${index}: ${cardName(value)}${held ? ", locked" : ""}`;
      const lock = held && el("span.padlock", icon(PADLOCK));
      return captioned(
        index,
        die(
          value,
          { "data-spot": dieSpot(number, index), "aria-label": label, class: held && "locked" },
          lock,
        ),
      );
    };
    return el(".tray", faces.map(drawDie));
  }

  function remarks({ wait, fan, last_reroll: roll, played }) {
    return el(
      ".remarks",
      roll &&
        el(
          ".last-roll",
          el("p.caption", roll.fanned ? "Last fanned" : "Last re-rolled"),
          el(
            ".row",
            roll.before.map((value) => die(value)),
          ),
        ),
      wait > 0 && tag(`Waits ${count(wait, "roll")}`, "alarm"),
      fan && tag("Fan the Hammer", "gold"),
      played.length > 0 &&
        el("p.caption", `Played ${played.map((kind) => CARDS[kind][0]).join(", ")}`),
    );
  }

  function actionCard(kind, number) {
    if (!(kind in CARDS))
      return el(
        ".trick.hidden",
        { role: "img", "aria-label": "An unknown action card" },
        icon(STAR),
      );
    const [name, effect] = CARDS[kind];
    return el(
      ".trick",
      { "data-spot": cardSpot(number, kind), role: "img", "aria-label": `${name}: ${effect}` },
      el("b", name),
      effect,
    );
  }

  function sealedWords(action) {
    const [[kind, { dice, gunslinger, die: index }]] = Object.entries(action);
    const what = dice ? dice.join(" ") || "nothing" : (gunslinger ?? index ?? "");
    return `Sealed: ${kind.replaceAll("_", " ").replace("reroll", "re-roll")} ${what}`;
  }

  function drawSeat(view, names, number) {
    const side = view.seats[number];
    const acting = !view.ended && side.asked in DOING;
    const stars = [
      Array.from({ length: side.gunslingers_left }, () => icon(STAR)),
      side.dead.map(tombstone),
    ];
    const score = el(
      "span.lives",
      { role: "img", "aria-label": `${count(side.gunslingers_left, "gunslinger")} left` },
      stars,
    );
    const reserve = side.reserve.map((each) =>
      gunslingerCard(each, [], { "data-spot": `gunslinger ${each.number}` }),
    );
    return seat(
      {
        view,
        names,
        number,
        acting,
        tags: acting && tag(side.sealed ? sealedWords(side.sealed) : DOING[side.asked], "gold"),
        score,
      },
      side.faces.length > 0 && el(".bench", tray(side, number), remarks(side)),
      el(
        ".kit",
        el(
          ".row.reserve",
          { class: side.asked === "QUESTION_PICK" && view.seat === number && "picking" },
          { role: "group", "aria-label": "Gunslingers in reserve" },
          reserve,
        ),
        el(
          ".row",
          { role: "group", "aria-label": "Action cards" },
          side.cards.map((kind) => actionCard(kind, number)),
        ),
      ),
    );
  }

  function inTheStreet(view, names, number) {
    const { out } = view.seats[number];
    const rival = view.seats[1 - number];
    const duelling = view.phase === "PHASE_DUEL";
    const hit = duelling ? rival.locked.map((index) => rival.faces[index]) : [];
    const fallen = !out && view.seats[number].dead.at(-1);
    const aimer =
      view.seat === 1 - number ? "Your target" : [el("bdi", names[1 - number]), "'s target"];
    const progress = duelling && out && `: ${hit.length} of ${out.hand.length} locked`;
    return captioned(
      out
        ? [aimer, progress]
        : [el("bdi", names[number]), fallen ? "'s gunslinger fell" : " has nobody out"],
      out || fallen
        ? gunslingerCard(out ?? fallen, hit, fallen && [{ class: "fallen" }, el("b.bang", "Bang!")])
        : el(".gunslinger.absent"),
    );
  }

  function draw(view, names) {
    const near = view.seat ?? 0;
    const phase = view.ended ? "PHASE_OVER" : view.phase;
    const title =
      { PHASE_PICK: "Who steps out?", PHASE_OVER: "The dust settles" }[phase] ?? `Duel ${view.duel}`;
    const pending = view.pending.map((play) =>
      el(
        "p.pending",
        el("bdi", names[play.seat]),
        ` plays ${CARDS[play.card][0]}`,
        play.die !== undefined && ` on die ${play.die}`,
      ),
    );
    const middle = el(
      ".middle",
      el(
        "h2.sign",
        title,
        view.elapsed > 0 &&
          el(
            "small",
            `${view.options.pace === "PACE_LIVE" ? "move" : "beat"} ${view.elapsed} of ${view.limit}`,
          ),
      ),
      el(
        ".standoff",
        inTheStreet(view, names, 1 - near),
        el("b.against", "vs"),
        inTheStreet(view, names, near),
      ),
      pending,
    );
    return around(view, (number) => drawSeat(view, names, number), middle);
  }

  function question(view, actions) {
    const { asked, fan } = view.seats[view.seat];
    const free = fan || view.options.fouls === "FOULS_CALLED";
    const hasCard = actions.some((it) => it.head_start || it.butterfingers || it.fan_the_hammer);
    const dice = free ? "the dice" : "dice of one rank or suit";
    return {
      QUESTION_PICK: "Choose the gunslinger to send out.",
      QUESTION_LOCK: "Choose the dice to lock.",
      QUESTION_MOVE: `Choose ${dice} to re-roll${hasCard ? ", or one of your action cards to play" : ""}.`,
      QUESTION_DUCK: `${CARDS[view.pending[0]?.card]?.[0]} is played on you.`,
      QUESTION_CALL: "Did their last re-roll mix ranks and suits?",
    }[asked];
  }

  function routes(action, view, isDefault) {
    const [[kind, { dice, gunslinger, die: index }]] = Object.entries(action);
    if (kind === "pick") return [[{ spot: `gunslinger ${gunslinger}` }]];
    if (kind === "lock" || kind === "reroll") {
      if (!dice.length) return [[{ button: "Lock nothing" }]];
      const chosen = {
        spots: dice.map((each) => dieSpot(view.seat, each)),
        button: kind === "lock" ? "Lock" : "Roll",
      };
      const shortcut = [{ button: kind === "lock" ? "Lock all I can" : "Roll the largest group" }];
      return isDefault ? [chosen, shortcut] : [chosen];
    }
    const held = { spot: cardSpot(view.seat, `ACTION_CARD_${kind.toUpperCase()}`) };
    if (kind === "butterfingers")
      return [
        [held, { spot: dieSpot(1 - view.seat, index), ask: "Choose one of their locked dice." }],
      ];
    if (kind === "duck") return [[held], [{ button: BUTTONS.duck }]];
    return [[kind in BUTTONS ? { button: BUTTONS[kind] } : held]];
  }

  function ending(view, names) {
    if (view.phase !== "PHASE_OVER") return "";
    const beaten = names.find((_, number) => !view.seats[number].gunslingers_left);
    return beaten ? `${beaten} has no gunslingers left.` : "Time is up, so gunslingers left decide.";
  }

  return { draw, question, ending, routes };
})();
