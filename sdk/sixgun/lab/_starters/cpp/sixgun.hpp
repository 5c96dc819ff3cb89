// Speaks Sixgun's pipe protocol: one JSON object to a line, on standard input and output.
// Standard output is for messages alone: print anything else to std::cerr.
#pragma once

#include <iostream>
#include <string>
#include <vector>

#include "json.hpp"

struct Answer {
    int action_id;
    std::string note = "";
};

struct Choice {
    int id;
    const Json& action;
};

// Returns the turn's legal actions, each with its id.
inline std::vector<Choice> choices(const Json& turn) {
    std::vector<Choice> found;
    const auto &legal = turn["legal"].items, &ids = turn["legal_ids"].items;
    for (size_t i = 0; i < legal.size(); i++) found.push_back({ids[i].integer(), legal[i].items[0]});
    return found;
}

// Returns a card's rank: 2 to 14 (the Ace), 15 for a Joker, and 0 for a card that is not known.
inline int rank(const Json& card) {
    const size_t place = std::string("23456789TJQKAX").find(card.text.at(5));  // As in CARD_QH.
    return place == std::string::npos ? 0 : static_cast<int>(place) + 2;
}

// Calls act(turn, params) for each turn, until the input closes.
template <class Act>
void play(Act act) {
    std::ios::sync_with_stdio(false);
    Json params;
    for (std::string line; std::getline(std::cin, line);) {
        const char* at = line.c_str();
        const Json message = Json::read(at);  // The other kinds are start, withdrawal and end.
        if (message["setup"].present) {
            params = message["setup"]["params"];
            std::cout << R"({"ready": {}})" << std::endl;  // std::endl also flushes.
        } else if (const Json& turn = message["turn"]; turn.present) {
            const Answer answer = act(turn, params);
            std::cout << R"({"answer": {"match_id": )" << Json::quote(turn["match_id"].text)
                      << R"(, "turn_id": )" << turn["turn_id"].integer()
                      << R"(, "action_id": )" << answer.action_id
                      << R"(, "note": )" << Json::quote(answer.note) << "}}" << std::endl;
        }
    }
}
