// A first bot for 25 Outlaws. It bets on pairs and high cards, and fights when it is fast.
const { choices, play, rank } = require("./sixgun.js");

play((turn, params) => {
  const view = Object.values(turn.view)[0]; // It stands under the name of the game or variant.
  if (view.phase === "PHASE_ANSWER") {
    const mine = view.seats[view.seat].outlaws[view.holdup.rival.outlaw];
    if (mine.speed >= 3) return { action_id: choices(turn).find((choice) => choice.fight).id };
  }
  // The default buys nothing, holds up nobody and cowers. In a bet it checks or folds.
  if (view.phase !== "PHASE_BET") return { action_id: turn.default_id };

  const ranks = [...view.seats[view.seat].cards, view.shared].map(rank);
  const strength = new Set(ranks).size < 3 ? 0.9 : (ranks[0] + ranks[1] - 20) / 10;
  const raise = choices(turn).find((choice) => choice.raise_to?.stake === 30);
  const call = choices(turn).find((choice) => choice.call);
  // Ideas: count straights and flushes, buy reward cards, and hold others up.
  let id = turn.default_id;
  if (raise && strength > params.raise_above) id = raise.id;
  else if (call && strength > 0.4) id = call.id;
  return { action_id: id, note: `strength ${strength}` };
});
