// The things on a table: cards, dice, chips, portraits and seats. Each is sized by its font size.
"use strict";

Sixgun.pieces = (() => {
  const { el, svg, icon } = Sixgun;
  const UNKNOWN = "CARD_UNSPECIFIED";

  // Shapes are drawn in a box of 24.
  const SUITS = {
    C: [
      "clubs",
      "M12 1a5.2 5.2 0 0 0-4.4 8A5.3 5.3 0 1 0 11 16.6Q10.8 21 8 23h8q-2.8-2-3-6.4A5.3 5.3 0 1 0 16.4 9 5.2 5.2 0 0 0 12 1z",
    ],
    D: ["diamonds", "M12 0q4 7 9.5 12Q16 17 12 24 8 17 2.5 12 8 7 12 0z"],
    H: ["hearts", "M12 23C9 17 1 13 1 7.5 1 1 10-.5 12 6.5 14-.5 23 1 23 7.5 23 13 15 17 12 23z"],
    S: [
      "spades",
      "M12 0C9 6 1.5 9 1.5 14.5c0 5 7 6.2 9.5 2Q10.8 21 8 23.5h8q-2.8-2.5-3-7c2.5 4.2 9.5 3 9.5-2C22.5 9 15 6 12 0z",
    ],
  };
  const STAR = "m12 1 3 7.6 8 .5-6.2 5.2 2 7.9L12 17.8l-6.8 4.4 2-7.9L1 9.1l8-.5z";
  const RANKS = { T: "10", J: "Jack", Q: "Queen", K: "King", A: "Ace" };

  // The heights of the pips in a card's two outer columns, and in its middle one.
  const PIPS = {
    2: [[], [26, 64]],
    3: [[], [24, 45, 66]],
    4: [[28, 62], []],
    5: [[28, 62], [45]],
    6: [[26, 45, 64], []],
    7: [[26, 45, 64], [35.5]],
    8: [
      [26, 45, 64],
      [35.5, 54.5],
    ],
    9: [[22, 37.3, 52.7, 68], [45]],
    T: [
      [22, 37.3, 52.7, 68],
      [29.7, 60.3],
    ],
  };
  const DIE_PIPS = [[4], [2, 6], [2, 4, 6], [0, 2, 6, 8], [0, 2, 4, 6, 8], [0, 2, 3, 5, 6, 8]];

  // Portraits are drawn in a box of 60.
  const HATS = [
    "M19 21c0-8 2-15 6-15 2 0 3 2 5 2s3-2 5-2c4 0 6 7 6 15 7 0 12-1 15-5-1 8-12 10-26 10S5 24 4 16c3 4 8 5 15 5z",
    "M19 21C18 4 42 4 41 21q5 1 8-2c0 5-8 7-19 7s-19-2-19-7q3 3 8 2z",
    "M20 20C23 12 24 3 30 3s7 9 10 17c8 0 15-1 19-4 0 8-14 10-29 10S1 24 1 16c4 3 11 4 19 4z",
    "M19 21l1-11q10-3 20 0l1 11 13 1v2q-24 4-48 0v-2z",
  ];
  const FACES = [
    [["cloth", "M18.5 33q11.5 3 23 0l-1 8L30 55 19.5 41z"]],
    [
      ["cloth", "M21 44q9 6 18 0l-9 13z"],
      ["hair", "M30 35.5c-3-2-8-1-8 7 3-3 6-2 8-4 2 2 5 1 8 4 0-8-5-9-8-7z"],
    ],
    [
      [
        "hair",
        "M19 23c-5 8-2 17-7 24 6 3 10-1 10-6-2-6-1-11 2-16zM41 23c5 8 2 17 7 24-6 3-10-1-10-6 2-6 1-11-2-16z",
      ],
      ["cloth", "M23 45q7 5 14 0l-7 11z"],
      ["lips", "M26 38.5q4-2 8 0-4 3.5-8 0z"],
    ],
    [
      ["cloth", "M22 47h16l-8 12z"],
      ["hair", "M19 31q2 6 6 5 5-3 10 0 4 1 6-5c1 12-4 20-11 21-7-1-12-9-11-21z"],
    ],
  ];
  const COURT = { J: [0, 0], Q: [3, 2], K: [0, 1] };

  function figure(hat, face) {
    const layers = [
      ["coat", "M6 60c1-10 9-14 17-16h14c8 2 16 6 17 16z"],
      ["skin", "M19 22h22v11c0 8-5 14-11 14s-11-6-11-14z"],
      ["hair", "m22.5 28 5.5 1.3v1.7h-4.5zM37.5 28 32 29.3V31h4.5z"],
      ...FACES[face],
      ["hat", HATS[hat]],
      ["cloth", "M19.5 17.5q10.5 2.5 21 0l.4 3q-11 2.5-21.8 0z"],
    ];
    return layers.map(([part, d]) => svg("path", { class: part, d }));
  }

  /** One of sixteen faces, always the same for a number. */
  const portrait = (number) =>
    svg(
      "svg.portrait",
      { viewBox: "0 0 60 60", "aria-hidden": "true" },
      figure(number % 4, (number + (number >> 2)) % 4),
    );

  const tombstone = () =>
    svg(
      "svg.portrait",
      { viewBox: "0 0 60 60", "aria-hidden": "true" },
      svg("path.stone", { d: "M14 55V26a16 16 0 0 1 32 0v29h6v5H8v-5z" }),
      svg("path.hat", { d: "M28 20h4v7h7v4h-7v16h-4V31h-7v-4h7z" }),
    );

  const shape = (d, x, y, size, turn = 0) =>
    svg("path", {
      d,
      transform: `translate(${x} ${y}) rotate(${turn}) scale(${size / 24}) translate(-12 -12)`,
    });

  /** "CARD_TH" as its rank, its index "10", its suit's shape and colour, and its name. */
  function read(value) {
    const [rank, suit] = value.slice("CARD_".length);
    if (rank === "X") return { rank, index: "", d: STAR, colour: "wild", name: "Joker" };
    const [suitName, d] = SUITS[suit];
    const colour = "DH".includes(suit) ? "red" : "black";
    return {
      rank,
      index: rank === "T" ? "10" : rank,
      d,
      colour,
      name: `${RANKS[rank] ?? rank} of ${suitName}`,
    };
  }

  const cardName = (value) => (value === UNKNOWN ? "unknown card" : read(value).name);

  function centre({ rank, d }) {
    if (rank === "A") return shape(d, 32, 45, 30);
    if (rank === "X") return [shape(d, 32, 40, 34), svg("text.jest", { x: 32, y: 69 }, "JOKER")];
    if (rank in COURT) {
      return [
        svg("rect.frame", { x: 15, y: 19, width: 34, height: 52, rx: 17 }),
        svg("g", { transform: "translate(14.5 23) scale(.585)" }, figure(...COURT[rank])),
        shape(d, 32, 64.5, 8),
      ];
    }
    const [outer, middle] = PIPS[rank];
    const pip = (x) => (y) => shape(d, x, y, 11, y > 45 ? 180 : 0);
    return [outer.map(pip(22.5)), outer.map(pip(41.5)), middle.map(pip(32))];
  }

  const indexText = (index, x, y, width) =>
    svg(
      "text",
      { x, y },
      index.length > 1 && { textLength: width, lengthAdjust: "spacingAndGlyphs" },
      index,
    );

  /** The card carries two faces. The stylesheet picks the plainer one when the card is small. */
  function card(value, ...parts) {
    const label = { role: "img", "aria-label": cardName(value), "data-face": value };
    if (value === UNKNOWN) return el(".card.back", label, icon(STAR), parts);
    const face = read(value);
    const corner = (turn) =>
      svg(
        "g",
        { transform: `rotate(${turn} 32 45)` },
        indexText(face.index, 9, 16, 13),
        shape(face.d, 9, face.index ? 23.5 : 10, 9.5),
      );
    return el(
      ".card",
      label,
      { class: face.colour },
      svg(
        "svg",
        { viewBox: "0 0 64 90", "aria-hidden": "true" },
        svg("g.full", corner(0), corner(180), centre(face)),
        svg(
          "g.plain",
          indexText(face.index, 23, 36, 36),
          face.index ? shape(face.d, 36, 64, 36) : shape(face.d, 32, 45, 46),
        ),
      ),
      parts,
    );
  }

  const dieBody = (label, drawing, parts) =>
    el(
      ".die",
      { role: "img", "aria-label": label },
      svg("svg", { viewBox: "0 0 48 48", "aria-hidden": "true" }, drawing),
      parts,
    );

  /** A die whose face is a playing card. */
  function die(value, ...parts) {
    const { index, d, colour, name } = read(value);
    const drawing = index
      ? [indexText(index, 24, 22, 24), shape(d, 24, 34, 17)]
      : shape(d, 24, 24, 32);
    return dieBody(name, drawing, [{ class: colour, "data-face": value }, parts]);
  }

  function pipDie(number, ...parts) {
    const pip = (at) =>
      svg("circle", { cx: 13 + 11 * (at % 3), cy: 13 + 11 * Math.floor(at / 3), r: 4.3 });
    return dieBody(`rolled ${number}`, DIE_PIPS[number - 1].map(pip), [
      { "data-face": number },
      parts,
    ]);
  }

  /** An amount, beside a stack that grows with it. */
  function chips(dollars) {
    const height = Math.min(5, Math.ceil(Math.sqrt(dollars / 15)));
    const stack = Array.from({ length: height }, () => el("i"));
    return el(
      "span.chips",
      height > 0 && el("span.stack", { "aria-hidden": "true" }, stack),
      `$${dollars}`,
    );
  }

  const slot = (...parts) => el(".slot", parts);
  const tag = (text, tone) => el("span.tag", { class: tone }, text);
  const captioned = (caption, ...parts) => el(".captioned", parts, el("p.caption", caption));

  /** A sentence, with the cards in it set off. */
  const prose = (sentence) =>
    sentence
      .split(/((?:10|[2-9JQKA])[♣♦♥♠])/)
      .map((part, index) =>
        index % 2 ? el("b.inline-card", { class: /[♦♥]/.test(part) && "red" }, part) : part,
      );

  function seat({ view, names, number, acting: asked, tags, score }, ...parts) {
    const acting = asked && !view.ended;
    return el(
      "section.seat",
      { "aria-label": `Seat ${number}, ${names[number]}` },
      { class: acting && "acting" },
      { class: view.seat === number && "own" },
      el(
        "header",
        el("span.seat-number", { "aria-hidden": "true" }, number),
        el("bdi.name", { title: names[number] }, names[number]),
        acting && el("span.visually-hidden", "must act"),
        tags,
        el("span.score", score),
      ),
      parts,
    );
  }

  /** Seats clockwise round the middle, with the viewer's, or else seat 0, nearest. */
  function around(view, drawSeat, middle) {
    const size = view.seats.length;
    const seats = view.seats.map((_, step) => drawSeat(((view.seat ?? 0) + 1 + step) % size));
    const far = Math.ceil(size / 2);
    const rail = (side, some) => el(".rail", { class: side }, some);
    return [rail("far", seats.slice(0, far)), middle, rail("near", seats.slice(far))];
  }

  return {
    UNKNOWN,
    STAR,
    card,
    cardName,
    die,
    pipDie,
    chips,
    portrait,
    tombstone,
    slot,
    tag,
    captioned,
    prose,
    seat,
    around,
  };
})();
