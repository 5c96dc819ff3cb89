// A 9-Shooter Quick Draw bot: lock all that it can, and re-roll as many dice as it may.
const { choices, play } = require("./sixgun.js");

play((turn, params) => {
  // The default picks the first gunslinger, locks all it can, and never Ducks or calls.
  let best = { id: turn.default_id, dice: 0 };
  for (const choice of choices(turn)) {
    if (params.play_cards && (choice.head_start || choice.duck)) return { action_id: choice.id };
    const dice = choice.reroll?.dice.length ?? 0;
    if (dice > best.dice) best = { id: choice.id, dice };
  }
  // Ideas: prefer dice that can show a card of the target, the other seat's "out".
  return { action_id: best.id, note: `re-rolling ${best.dice} dice` };
});
