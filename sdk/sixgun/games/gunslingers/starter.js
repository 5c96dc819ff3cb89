// A Monster Gunslingers bot: fill the holster with its best cards, and otherwise flip.
const { choices, play, rank } = require("./sixgun.js");

play((turn, params) => {
  const view = Object.values(turn.view)[0]; // It stands under the name of the game or variant.
  const holster = view.seats[view.seat].holster;
  // The default is a flip on your own turn, and your lowest card when you must give one.
  let best = { id: turn.default_id, worth: 0 };
  if (holster.length < 2 && view.turns_taken < params.patience) {
    const shown = [...view.street, ...holster].map((placed) => rank(placed.card));
    for (const choice of choices(turn)) {
      if (!choice.holster) continue;
      const mine = rank(choice.holster.card);
      const worth = mine + 20 * shown.filter((other) => other === mine).length;
      if (worth > best.worth) best = { id: choice.id, worth };
    }
  }
  // Ideas: replace a weak holstered card, and play Kings to draw.
  return { action_id: best.id, note: `worth ${best.worth}` };
});
