// A first bot for 25 Outlaws. It bets on pairs and high cards, and fights when it is fast.
#include "sixgun.hpp"

Answer act(const Json& turn, const Json& params) {
    const Json& view = turn["view"].items[0];  // It stands under the name of the game or variant.
    const Json& me = view["seats"].items[view["seat"].integer()];
    for (const auto& [id, action] : choices(turn)) {
        if (!action["fight"].present) continue;
        const Json& mine = me["outlaws"].items[view["holdup"]["rival"]["outlaw"].integer()];
        if (mine["speed"].integer() >= 3) return {id};
    }
    // The default buys nothing, holds up nobody and cowers. In a bet it checks or folds.
    int best = turn["default_id"].integer();
    if (view["phase"].text != "PHASE_BET") return {best};

    const auto& cards = me["cards"].items;
    const int high = rank(cards[0]), low = rank(cards[1]), shared = rank(view["shared"]);
    const bool pair = high == low || high == shared || low == shared;
    const double strength = pair ? 0.9 : (high + low - 20) / 10.0;
    const std::string note = "strength " + std::to_string(strength);
    // Ideas: count straights and flushes, buy reward cards, and hold others up.
    for (const auto& [id, action] : choices(turn)) {
        const bool raise = action["raise_to"]["stake"].integer() == 30;
        if (raise && strength > params["raise_above"].number) return {id, note};
        if (action["call"].present && strength > 0.4) best = id;
    }
    return {best, note};
}

int main() { play(act); }
