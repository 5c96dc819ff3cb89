"""Duels, from the showing of speeds to the loser's death."""

from typing import Any, Final

from sixgun.games.outlaws._cards import discard_reward, discard_wanted, show_reward
from sixgun.games.outlaws._data import DUEL_BONUSES, ROW, Wanted
from sixgun.games.outlaws._records import NOBODY, Duel, Side
from sixgun.games.outlaws._table import Table
from sixgun.v1.outlaws_pb2 import OutlawsView as View

DIE: Final = 6
_ATTACKER_WON: Final = View.Duel.OUTCOME_ATTACKER_WON
_DEFENDER_WON: Final = View.Duel.OUTCOME_DEFENDER_WON
_ESCAPED: Final = View.Duel.OUTCOME_ESCAPED


def current(table: Table) -> Duel:
    assert table.duel is not None
    return table.duel


def duellist(table: Table, seat: int) -> int:
    """The seat's outlaw in the duel that is on."""
    duel = current(table)
    defender = duel.defender.outlaw
    return defender if defender // ROW == seat else duel.attacker.outlaw


def face_rival(table: Table, robber: int, rival: int) -> None:
    _begin(table, Duel(table.round, _step_out(table, robber), _step_out(table, rival)))


def face_sheriff(table: Table, outlaw: int, wanted: Wanted) -> None:
    table.wanted[outlaw] = tuple(card for card in table.wanted[outlaw] if card != wanted)
    table.wanted_discards += (wanted,)
    sheriff = Side(NOBODY, table.tables.sheriff_speeds[wanted])
    _begin(table, Duel(table.round, sheriff, _step_out(table, outlaw), wanted))


def add_bonus(table: Table, outlaw: int) -> None:
    """Hair Trigger, Steady Hand or Dead Eye."""
    side = Side(outlaw, table.speeds[outlaw], DUEL_BONUSES[show_reward(table, outlaw)])
    duel = current(table)
    attacking = outlaw == duel.attacker.outlaw
    attacker, defender = (side, duel.defender) if attacking else (duel.attacker, side)
    table.duel = Duel(duel.round, attacker, defender, duel.wanted)


def escape_sheriff(table: Table) -> None:
    duel = current(table)
    _end(table, Duel(duel.round, duel.attacker, duel.defender, duel.wanted, _ESCAPED))


def shoot(table: Table) -> None:
    duel = current(table)
    round, attacker, defender, wanted = duel.round, duel.attacker, duel.defender, duel.wanted
    # A seat may fight a sheriff and a rival in one round, and each duel has dice of its own.
    occasion = f"{'sheriff' if wanted else 'holdup'}/{round}"
    attacking_seat = "law" if wanted else str(attacker.outlaw // ROW)
    # A user's own stream may answer with NumPy's integers, which a compiled `int` refuses.
    attack_die: Any = table.chance.stream(f"{occasion}/{attacking_seat}")
    defence_die: Any = table.chance.stream(f"{occasion}/{defender.outlaw // ROW}")

    edge = attacker.speed + attacker.bonus - defender.speed - defender.bonus
    attack: tuple[int, ...] = ()
    defence: tuple[int, ...] = ()
    lead = 0
    while not lead:
        attack += (1 + int(attack_die.below(DIE)),)
        defence += (1 + int(defence_die.below(DIE)),)
        lead = edge + attack[-1] - defence[-1]

    attacker = Side(attacker.outlaw, attacker.speed, attacker.bonus, attack)
    defender = Side(defender.outlaw, defender.speed, defender.bonus, defence)
    if lead > 0:
        _end(table, Duel(round, attacker, defender, wanted, _ATTACKER_WON))
        _kill(table, defender.outlaw, attacker.outlaw)
    else:
        _end(table, Duel(round, attacker, defender, wanted, _DEFENDER_WON))
        if not wanted:
            _kill(table, attacker.outlaw, defender.outlaw)


def _step_out(table: Table, outlaw: int) -> Side:
    table.speed_shown[outlaw] = True
    return Side(outlaw, table.speeds[outlaw])


def _begin(table: Table, duel: Duel) -> None:
    table.duel = duel
    if table.narrator is not None:
        table.narrator.duel_started(duel)


def _end(table: Table, duel: Duel) -> None:
    table.duel = duel
    if table.narrator is not None:
        table.narrator.duel_ended(duel)


def _kill(table: Table, loser: int, winner: int) -> None:
    living = table.living[loser // ROW]
    at = living.index(loser)
    table.living[loser // ROW] = living[:at] + living[at + 1 :]
    table.played[loser] = False
    money, table.money[loser] = table.money[loser], 0
    if winner == NOBODY:
        table.bank += money
    else:
        table.money[winner] += money
    reward, wanted = discard_reward(table, loser), discard_wanted(table, loser)
    if table.narrator is not None:
        table.narrator.died(loser, money, reward, wanted)
