// A $title bot that plays at random.
const { choices, play } = require("./sixgun.js");

play((turn) => {
  // Ideas: turn.view["$name"] is all that you know, and each choice has its action's fields.
  const legal = choices(turn);
  const choice = legal[Math.floor(Math.random() * legal.length)];
  return { action_id: choice.id, note: `one of $${legal.length} moves` };
});
