"""A turn that is set out in the words of the game, for a bot's tests."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import permutations
from random import Random

from sixgun.cards import UNKNOWN
from sixgun.errors import BadSetup
from sixgun.games._written import named_cards, turn_from
from sixgun.games.bot import Turn
from sixgun.games.game import Game
from sixgun.games.outlaws import _data as data
from sixgun.games.outlaws._data import ANTE, CHIP, MAX_STAKE, ROW, CardTables
from sixgun.games.outlaws._game import GAME, Outlaws
from sixgun.v1.outlaws_pb2 import OutlawsAction as Action
from sixgun.v1.outlaws_pb2 import OutlawsEvent as Event
from sixgun.v1.outlaws_pb2 import OutlawsOptions as Options
from sixgun.v1.outlaws_pb2 import OutlawsView as View

_PHASES = {name.removeprefix("PHASE_").lower(): phase for name, phase in View.Phase.items()[1:-1]}
_REWARDS = {name.lower(): card for card, name in data.REWARD_NAMES.items()}
_WANTED = {f"wanted {name.lower()}": card for card, name in data.WANTED_NAMES.items()}
_ROLES = ("playing", "robber", "held up")
_WORD = re.compile("|".join([*_REWARDS, *_WANTED, *_ROLES, r"\S+"]))
_FRESH = "? $100, ? $100, ? $100"

_Roles = dict[str, list[View.Who]]


def position(
    phase: str,
    *,
    row: str = _FRESH,
    rivals: Sequence[str] = (_FRESH,),
    gangs: Sequence[int] = (),
    cards: str = "",
    shared: str = "",
    stake: int = 0,
    round: int = 1,
    options: Mapping[str, object] | None = None,
    game: Game[Options, View, Action, Event] = GAME,
    seed: int = 0,
) -> Turn[Options, View, Action, Event]:
    """Return seat 0's turn at this table. Raises BadSetup if there can be no such table.

    `row` has your outlaws and `rivals` each other seat's, such as "3 $120 Dead Eye, ? $80 wanted
    red Ace, 5 dead". The words "playing", "robber" and "held up" give an outlaw its part. In "bet",
    every rival has already paid any `stake`. What is not named is drawn with `seed`.
    """
    if phase.lower() not in _PHASES:
        raise BadSetup(f"the phase is one of {', '.join(_PHASES)}, not {phase!r}")
    if not isinstance(game, Outlaws):
        raise BadSetup(f"{game.name} is neither outlaws nor a variant of it")
    rows = [row, *([rivals] if isinstance(rivals, str) else rivals)]
    game.check_seats(len(rows))
    view = View(seat=0, actor=0, phase=_PHASES[phase.lower()], options=game.options(options))
    if game.tables.encoded is not None:
        view.tables.ParseFromString(game.tables.encoded)
    roles: _Roles = {role: [] for role in _ROLES}
    for seat, text in enumerate(rows):
        view.seats.append(View.Seat() if view.phase == data.DRAFT else _seat(seat, text, roles))
    if view.phase == data.DRAFT:
        view.waiting.extend(range(1, len(rows)))
    else:
        if not 1 <= round <= view.options.max_rounds:
            raise BadSetup(f"round is from 1 to {view.options.max_rounds}, not {round}")
        view.round = round
        _give_gangs(view, gangs, game.tables)
        if view.phase != data.PICK:
            _deal(view, cards, shared, roles, Random(seed))
        _ask(view, stake, roles, game.tables)
    _balance(view)
    return turn_from(game, view, seed)


def _seat(seat: int, text: str, roles: _Roles) -> View.Seat:
    parts = text.split(",")
    if len(parts) != ROW:
        raise BadSetup(f"a row is {ROW} outlaws between commas, not {text!r}")
    outlaws = [
        _outlaw(View.Who(seat=seat, outlaw=at), part, roles) for at, part in enumerate(parts)
    ]
    if not any(outlaw.alive for outlaw in outlaws):
        raise BadSetup(f"seat {seat} needs a living outlaw")
    return View.Seat(outlaws=outlaws, put_away=[0] * (data.GANG_SIZE - ROW))


def _outlaw(who: View.Who, text: str, roles: _Roles) -> View.Outlaw:
    outlaw = View.Outlaw(alive=True)
    for word in _WORD.findall(" ".join(text.lower().split())):
        if re.fullmatch(r"\$\d{0,3}0", word):
            outlaw.money = int(word[1:])
        elif re.fullmatch(r"[1-9]", word):
            outlaw.speed, outlaw.speed_shown = int(word), who.seat > 0
        elif word == "dead":
            outlaw.alive = False
        elif word in _REWARDS:
            outlaw.has_reward, outlaw.reward = True, _REWARDS[word]
        elif word in _WANTED:
            outlaw.wanted[:] = sorted([*outlaw.wanted, _WANTED[word]])
        elif word in roles:
            roles[word].append(who)
        elif word != "?":
            raise BadSetup(
                f"{word!r} says nothing of an outlaw: give a speed or ?, money such as $80, "
                f"dead, a reward card, a card such as wanted red Ace, or {', '.join(_ROLES)}"
            )
    if not outlaw.alive:
        if (
            outlaw.money
            or outlaw.reward
            or outlaw.wanted
            or any(who in at for at in roles.values())
        ):
            raise BadSetup(f"a dead outlaw has only a speed, not {text.strip()!r}")
        outlaw.speed_shown = outlaw.speed > 0
    return outlaw


def _give_gangs(view: View, gangs: Sequence[int], tables: CardTables) -> None:
    """Without `gangs`, take the first choice of gangs in which each has its row's speeds."""
    named = [Counter(each.speed for each in seat.outlaws if each.speed) for seat in view.seats]
    for choice in permutations(range(len(tables.gangs)), len(named)):
        fits = all(
            speeds <= Counter(tables.gangs[at]) for speeds, at in zip(named, choice, strict=True)
        )
        if fits and (not gangs or choice == tuple(gangs)):
            for seat, gang in zip(view.seats, choice, strict=True):
                seat.gang = gang
            return
    listed = "; ".join(" ".join(map(str, speeds)) for speeds in tables.gangs)
    raise BadSetup(f"each seat needs a gang of its own with its row's speeds, from {listed}")


def _deal(view: View, cards: str, shared: str, roles: _Roles, rng: Random) -> None:
    own, turned = named_cards(cards), named_cards(shared)
    if len(own) not in (0, 2) or len(turned) > 1:
        raise BadSetup("cards takes two cards, and shared one")
    view.shared = rng.choice(turned or [card for card in data.POKER_DECK if card not in own])
    for number, seat in enumerate(view.seats):
        seat.cards.extend(own if own and number == 0 else [UNKNOWN] * 2)
        seat.folded = number > 0 and view.phase != data.BET
        playing = [who.outlaw for who in roles["playing"] if who.seat == number]
        seat.playing = [*playing, *(at for at, each in enumerate(seat.outlaws) if each.alive)][0]
        seat.outlaws[seat.playing].played = True


def _ask(view: View, stake: int, roles: _Roles, tables: CardTables) -> None:
    """Seat the dealer, and fill in the question, so that seat 0 is the one who is asked."""
    last = len(view.seats) - 1
    if stake not in range(0, MAX_STAKE + 1, CHIP) or (stake and view.phase != data.BET):
        raise BadSetup(f"a stake is for a bet, and from 0 to {MAX_STAKE} in tens, not {stake}")
    if view.phase == data.BET:
        view.stake, view.pot = stake, ANTE * len(view.seats) + stake * last
    if stake:
        for seat in range(1, last + 1):
            view.seats[seat].bet = stake
            kind = View.Bet.KIND_RAISE if seat == 1 else View.Bet.KIND_CALL
            view.betting.add(seat=seat, kind=kind, stake=stake)
    elif view.phase in (data.PICK, data.BET, data.BUY):
        view.dealer = last
        view.waiting.extend(range(1, last + 1))
    elif view.phase == data.SHERIFF:
        _send_sheriff(view, tables)
    elif view.phase in (data.ANSWER, data.DUEL):
        _hold_up(view, roles)


def _send_sheriff(view: View, tables: CardTables) -> None:
    card = data.WANTED_FOR.get(view.shared, data.NO_WANTED)
    for place, outlaw in enumerate(view.seats[0].outlaws):
        if card in outlaw.wanted and outlaw.reward:
            outlaw.wanted.remove(card)
            view.wanted_discards.append(card)
            sheriff = View.Duel.Side(speed=tables.sheriff_speeds[card])
            wanted = _step_out(view, View.Who(seat=0, outlaw=place))
            view.duel.CopyFrom(
                View.Duel(round=view.round, attacker=sheriff, defender=wanted, wanted=card)
            )
            return
    raise BadSetup("one of your outlaws needs a reward card, and the shared card's wanted card")


def _hold_up(view: View, roles: _Roles) -> None:
    if len(roles["robber"]) != 1 or len(roles["held up"]) != 1:
        raise BadSetup("one outlaw must be the robber, and one held up")
    (robber,), (rival,) = roles["robber"], roles["held up"]
    own = rival if view.phase == data.ANSWER or robber.seat else robber
    if own.seat or robber.seat == rival.seat:
        raise BadSetup("the holdup must be between a rival and you, who must be the one to answer")
    view.dealer = robber.seat
    view.holdup.CopyFrom(View.Holdup(robber=robber, rival=rival))
    if view.phase == data.DUEL:
        if not view.seats[0].outlaws[own.outlaw].reward:
            raise BadSetup("only a duellist with a reward card is asked")
        attacker, defender = _step_out(view, robber), _step_out(view, rival)
        view.duel.CopyFrom(View.Duel(round=view.round, attacker=attacker, defender=defender))


def _step_out(view: View, who: View.Who) -> View.Duel.Side:
    outlaw = view.seats[who.seat].outlaws[who.outlaw]
    if not outlaw.speed:
        raise BadSetup(f"a duel shows speeds: give one to seat {who.seat}'s outlaw {who.outlaw}")
    outlaw.speed_shown = True
    return View.Duel.Side(who=who, speed=outlaw.speed)


def _balance(view: View) -> None:
    outlaws = [outlaw for seat in view.seats for outlaw in seat.outlaws]
    held = view.pot + sum(outlaw.money for outlaw in outlaws)
    if held > data.ALL_MONEY:
        raise BadSetup(f"the game has ${data.ALL_MONEY:,}, and the gangs and the pot ${held:,}")
    view.bank = data.ALL_MONEY - held
    for number, seat in enumerate(view.seats):
        needed = {data.BET: MAX_STAKE - seat.bet, data.PICK: ANTE + MAX_STAKE}.get(view.phase, 0)
        if sum(outlaw.money for outlaw in seat.outlaws) < needed:
            raise BadSetup(f"seat {number} needs ${needed} for the rest of the hand")
    wanted = Counter([*view.wanted_discards, *(card for each in outlaws for card in each.wanted)])
    for card in (card for card, count in wanted.items() if count > 1):
        raise BadSetup(f"there is only one wanted {data.WANTED_NAMES[card]}")
