// Speaks Sixgun's pipe protocol: one JSON object to a line, on standard input and output.
const readline = require("node:readline");

// Calls act(turn, params) for each turn. It returns { action_id }, and may add a note.
function play(act) {
  const send = (message) => process.stdout.write(JSON.stringify(message) + "\n");
  console.log = console.error; // Standard output is for messages alone.
  let params = {};
  readline.createInterface({ input: process.stdin }).on("line", (line) => {
    const { setup, turn } = JSON.parse(line); // The other kinds are start, withdrawal and end.
    if (setup) {
      params = setup.params;
      send({ ready: {} });
    } else if (turn) {
      const ids = { match_id: turn.match_id, turn_id: turn.turn_id };
      try {
        send({ answer: { ...ids, ...act(turn, params) } });
      } catch (error) {
        send({ fault: { ...ids, kind: String(error?.name), message: String(error?.stack ?? error) } });
        send({ answer: { ...ids, failed: true } });
      }
    }
  });
}

// Returns the turn's legal actions, each with its `id`.
function choices(turn) {
  return turn.legal.map((action, i) => ({ id: turn.legal_ids[i], ...Object.values(action)[0] }));
}

// Returns a card's rank: 2 to 14 (the Ace), 15 for a Joker, and 0 for a card that is not known.
function rank(card) {
  const place = "23456789TJQKAX".indexOf(card["CARD_".length]);
  return place < 0 ? 0 : place + 2;
}

module.exports = { choices, play, rank };
