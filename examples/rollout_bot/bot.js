// Plays any game that can be searched: it asks the simulator which move wins most in random play.
const { spawn } = require("node:child_process");
const { createInterface } = require("node:readline");

const send = (stream, message) => stream.write(JSON.stringify(message) + "\n");

// Starts the simulator, and returns a function that sends it a request and waits for the reply.
function simulator([program, ...words]) {
  const child = spawn(program, words, { stdio: ["pipe", "pipe", "inherit"] });
  const replies = createInterface({ input: child.stdout })[Symbol.asyncIterator]();
  return async (request) => {
    send(child.stdin, request);
    const reply = JSON.parse((await replies.next()).value);
    if (reply.error) throw new Error(reply.error.message);
    return reply;
  };
}

async function choose(ask, turn, worlds) {
  if (turn.legal_ids.length === 1) return turn.legal_ids[0];
  // With no clock, left_ms is 0.
  const max_ms = turn.left_ms ? Math.floor((turn.left_ms - turn.bank_ms) / 2) : undefined;
  const request = { view: turn.view, worlds, seed: turn.turn_id, max_ms };
  const { action_ids, win_shares } = (await ask({ rollouts: request })).rollouts;
  return action_ids[win_shares.indexOf(Math.max(...win_shares))];
}

async function main() {
  let ask, params;
  for await (const line of createInterface({ input: process.stdin })) {
    const { setup, turn } = JSON.parse(line);
    if (setup) {
      [ask, params] = [simulator(setup.simulator), setup.params];
      await ask({ free: {} }); // Wait until it has loaded, while no clock runs.
      send(process.stdout, { ready: {} });
    } else if (turn) {
      const action_id = await choose(ask, turn, params.worlds);
      send(process.stdout, { answer: { match_id: turn.match_id, turn_id: turn.turn_id, action_id } });
    }
  }
  process.exit();
}

main();
