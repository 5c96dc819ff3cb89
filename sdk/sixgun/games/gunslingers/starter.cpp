// A Monster Gunslingers bot: fill the holster with its best cards, and otherwise flip.
#include "sixgun.hpp"

Answer act(const Json& turn, const Json& params) {
    const Json& view = turn["view"].items[0];  // It stands under the name of the game or variant.
    const Json& holster = view["seats"].items[view["seat"].integer()]["holster"];
    // The default is a flip on your own turn, and your lowest card when you must give one.
    int best = turn["default_id"].integer(), best_worth = 0;
    if (holster.items.size() < 2 && view["turns_taken"].number < params["patience"].number) {
        for (const auto& [id, action] : choices(turn)) {
            if (!action["holster"].present) continue;
            const int mine = rank(action["holster"]["card"]);
            int worth = mine;
            for (const Json* cards : {&view["street"], &holster})
                for (const Json& placed : cards->items) worth += 20 * (rank(placed["card"]) == mine);
            if (worth > best_worth) best = id, best_worth = worth;
        }
    }
    // Ideas: replace a weak holstered card, and play Kings to draw.
    return {best, "worth " + std::to_string(best_worth)};
}

int main() { play(act); }
