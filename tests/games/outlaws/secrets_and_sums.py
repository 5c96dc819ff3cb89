"""What must always add up, and what each viewer cannot know. Both are written from the rules."""

from collections import Counter

from sixgun.games import outlaws
from sixgun.games.outlaws._choices import ask_again


def check(table):
    assert table.bank + table.pot + sum(table.money) == 1500
    assert all(money >= 0 and money % 10 == 0 for money in (table.bank, table.pot, *table.money))

    rewards = [*table.reward_deck, *table.reward_discards, *filter(None, table.rewards)]
    assert Counter(rewards) == outlaws.REWARD_COUNTS
    wanted = [*table.wanted_deck, *table.wanted_discards, *sum(table.wanted, ())]
    assert sorted(wanted) == list(range(1, 11))
    if table.shared:
        poker = [table.shared, *table.poker_deck, *sum(table.hands + table.set_aside, ())]
        assert sorted(poker) == list(outlaws.POKER_DECK)

    for seat, gang in enumerate(table.gangs):
        row = range(3 * seat, 3 * seat + 3)
        if gang >= 0:
            speeds = [*(table.speeds[outlaw] for outlaw in row), *table.put_away[seat]]
            assert tuple(sorted(speeds)) == outlaws.GANGS[gang]
        for outlaw in row:
            if table.out_in_round[seat] or outlaw not in table.living[seat]:
                assert not (table.money[outlaw] or table.rewards[outlaw] or table.wanted[outlaw])


def scramble(table, viewer, rng):
    others = [seat for seat in range(len(table.gangs)) if seat != viewer]
    for seat in others:
        _scramble_speeds(table, seat, rng)
    _scramble_poker_cards(table, others, rng)
    scramble_rewards(table, others, rng)
    rng.shuffle(table.wanted_deck)
    if table.actors and table.actors[0] != viewer:
        ask_again(table, table.actors[0])


def _scramble_speeds(table, seat, rng):
    if table.put_away[seat]:
        hidden = [at for at in range(3 * seat, 3 * seat + 3) if not table.speed_shown[at]]
        speeds = [*table.put_away[seat], *(table.speeds[at] for at in hidden)]
        rng.shuffle(speeds)
        for at in hidden:
            table.speeds[at] = speeds.pop()
        table.put_away[seat] = tuple(sorted(speeds))


def _scramble_poker_cards(table, others, rng):
    showdown = table.showdown
    shown = set()
    if showdown and showdown.round == table.round:
        shown = {outlaw // 3 for outlaw, cards, _ in showdown.hands if cards}
    places = [(table.set_aside, seat) for seat in others]
    places += [(table.hands, seat) for seat in others if seat not in shown]
    deck = table.poker_deck
    deck += [card for cards, seat in places for card in cards[seat]]
    rng.shuffle(deck)
    for cards, seat in places:
        cards[seat] = tuple(sorted((deck.pop() for _ in cards[seat]), reverse=True))


def scramble_rewards(table, others, rng):
    """Everyone saw which cards went into each deck, so a card can only be another of its deck."""
    holders = [at for at, card in enumerate(table.rewards) if card and at // 3 in others]
    for deck in range(table.reward_rebuilds + 1):
        drew = [at for at in holders if table.drawn_from[at] == deck]
        cards = table.reward_deck if deck == table.reward_rebuilds else []
        cards += [table.rewards[at] for at in drew]
        rng.shuffle(cards)
        for at in drew:
            table.rewards[at] = cards.pop()
