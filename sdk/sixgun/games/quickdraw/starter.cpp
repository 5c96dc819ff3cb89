// A 9-Shooter Quick Draw bot: lock all that it can, and re-roll as many dice as it may.
#include "sixgun.hpp"

Answer act(const Json& turn, const Json& params) {
    // The default picks the first gunslinger, locks all it can, and never Ducks or calls.
    int best = turn["default_id"].integer();
    size_t most = 0;
    for (const auto& [id, action] : choices(turn)) {
        const bool card = action["head_start"].present || action["duck"].present;
        if (card && params["play_cards"].number) return {id};
        const size_t dice = action["reroll"]["dice"].items.size();
        if (dice > most) best = id, most = dice;
    }
    // Ideas: prefer dice that can show a card of the target, the other seat's "out".
    return {best, "re-rolling " + std::to_string(most) + " dice"};
}

int main() { play(act); }
