// A $title bot that plays at random.
#include <random>

#include "sixgun.hpp"

Answer act(const Json& turn, const Json& /* params */) {
    static std::mt19937 rng(std::random_device{}());
    // Ideas: turn["view"]["$name"] is all that you know, and each choice has its action's fields.
    const auto legal = choices(turn);
    return {legal[rng() % legal.size()].id, "one of " + std::to_string(legal.size()) + " moves"};
}

int main() { play(act); }
