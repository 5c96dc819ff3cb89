"""Prints the public Python names, commands, flags and action ids of this install, as JSON.

`offers` lists what a program may rely on, so a later release must offer it all. `demands` lists
what a caller must supply to each function, class or command, so a later release may add nothing.
Any arguments are the words that the manual shows. Other Python names are then left out.
"""

import ast
import hashlib
import inspect
import json
import sys
import textwrap
import typing
from importlib import import_module
from importlib.metadata import distribution
from pathlib import Path

import typer

from sixgun import games

PROTOCOLS = {"__call__", "__enter__", "__exit__", "__getitem__", "__iter__", "__len__"}
INTERNAL = {"engine", "runtime", "support", "v1"}
SHOWN = set(sys.argv[1:])
offers, demands = set(), {}


def is_promised(word):
    return not word.startswith("_") and (word in SHOWN or not SHOWN)


def public_modules():
    for package in ("sixgun", "sixgun_bots"):
        folder = Path(import_module(package).__file__).parent
        for file in folder.rglob("*.py"):
            parts = [part for part in file.relative_to(folder).parts if part != "__init__.py"]
            if parts and parts[0] not in INTERNAL and not any(p.startswith("_") for p in parts):
                yield import_module(".".join([package, *parts]).removesuffix(".py"))
    yield import_module("sixgun_server.testing")


def is_ours(value):
    """Generated messages are left to `buf breaking`."""
    module = getattr(value, "__module__", None) or ""
    return module.startswith("sixgun") and not module.startswith("sixgun.v1")


def add_value(name, value):
    offers.add(name)
    if inspect.isclass(value) and is_ours(value):
        add_class(name, value)
        takes_nothing = value.__init__ is object.__init__ and value.__new__ is object.__new__
        if not issubclass(value, dict) and (takes_nothing or inspect.isfunction(value.__init__)):
            add_parameters(name, value)
    elif inspect.isroutine(value):
        add_parameters(name, value)
    elif isinstance(value, games.Game):
        add_class(name, type(value))


def add_class(name, kind):
    for base in kind.__mro__:
        if issubclass(base, BaseException) and base is not kind:
            offers.add(f"{name} is a {base.__name__}")
        if is_ours(base):
            declared = [*vars(base), *inspect.get_annotations(base), *assigned_to_self(base)]
            for member in declared:
                if is_promised(member) or member in PROTOCOLS:
                    offers.add(f"{name}.{member}")
                    if inspect.isfunction(unbound(getattr(kind, member, None))):
                        add_parameters(f"{name}.{member}", getattr(kind, member))
    demands[f"a subclass of {name}"] = sorted(getattr(kind, "__abstractmethods__", ()))


def unbound(value):
    return inspect.unwrap(getattr(value, "__func__", value))


def assigned_to_self(kind):
    for node in ast.walk(ast.parse(textwrap.dedent(inspect.getsource(kind)))):
        match node:
            case ast.Attribute(value=ast.Name(id="self"), ctx=ast.Store()):
                yield node.attr


def add_parameters(name, function):
    offers.add(f"{name} is {'async' if inspect.iscoroutinefunction(function) else 'sync'}")
    required = demands[name] = []
    for place, each in enumerate(inspect.signature(function).parameters.values()):
        if typing.get_origin(each.annotation) is typing.Unpack:
            (keywords,) = typing.get_args(each.annotation)
            offers.update(f"{name}({key}=)" for key in keywords.__annotations__)
        elif each.kind in (each.VAR_POSITIONAL, each.VAR_KEYWORD):
            offers.add(f"{name}({each.kind.description})")
        else:
            if each.kind != each.POSITIONAL_ONLY:
                offers.add(f"{name}({each.name}=)")
            if each.kind != each.KEYWORD_ONLY:
                offers.add(f"{name}({each.name} in place {place})")
            if each.default is each.empty:
                required.append(each.name)


def add_command(name, command):
    offers.add(name)
    required = demands[name] = []
    arguments = [each for each in command.params if each.param_type_name == "argument"]
    for each in command.params:
        if each in arguments:
            spellings = [f"argument {arguments.index(each) + 1}"]
        else:
            spellings = [*each.opts, *each.secondary_opts]
        for spelling in spellings:
            offers.add(f"{name} {spelling}{'' if getattr(each, 'is_flag', False) else ' VALUE'}")
            if each.multiple or each.nargs == -1:
                offers.add(f"{name} {spelling} repeated")
        if each.required:
            required.append(spellings[0])
    for word, inner in getattr(command, "commands", {}).items():
        add_command(f"{name} {word}", inner)


def add_game(game):
    actions = b"\n".join(game.action(move).SerializeToString() for move in range(game.action_count))
    digest = hashlib.sha256(actions).hexdigest()[:16]
    offers.add(f"{game.name} has {game.action_count} actions, with the digest {digest}")
    offers.add(f"{game.name} is encoded as {[(each.name, each.size) for each in game.layout()]}")


for module in public_modules():
    for public in filter(is_promised, getattr(module, "__all__", ())):
        add_value(f"{module.__name__}.{public}", getattr(module, public))
for entry in distribution("sixgun").entry_points:
    offers.add(f"entry point {entry.group} {entry.name}")
    if entry.group == "console_scripts":
        # `main` builds its commands and calls them, so describe them in place of that call.
        typer.Typer.__call__ = lambda app, name=entry.name: add_command(
            name, typer.main.get_command(app)
        )
        entry.load()()
for game_name in games.NAMES:
    add_game(games.get(game_name))
print(json.dumps({"offers": sorted(offers), "demands": demands}))
