"""A room that answers in ALFWorld's words, in either grammar, for machines without the simulator."""

from s1a.envs.alfworld.world import Reply

CLOSABLE = ("cabinet", "drawer", "fridge", "microwave")
APPLIANCES = {"sinkbasin": "clean", "microwave": "heat", "fridge": "cool"}
KITCHEN = {
    "cabinet 1": ["plate 1"],
    "cabinet 2": [],
    "countertop 1": ["apple 1", "mug 1", "spoon 1"],
    "drawer 1": ["spoon 2"],
    "fridge 1": ["egg 1"],
    "microwave 1": [],
    "shelf 1": ["desklamp 1"],
    "sinkbasin 1": [],
}


def listed(names):
    *most, last = [f"a {name}" for name in names] or ["nothing"]
    return f"{', '.join(most)}, and {last}" if most else last


class Household:
    """`is_won` is given the household after each command."""

    def __init__(self, goal, is_won, *, is_old=True):
        self.goal, self.is_won, self.is_old = goal, is_won, is_old

    def start(self, game):
        self.places = {place: list(things) for place, things in KITCHEN.items()}
        self.shut = {place for place in KITCHEN if place.startswith(CLOSABLE)}
        self.at = self.held = None
        self.sent = []
        room = f"You are in the middle of a room. Looking quickly around you, you see {listed(KITCHEN)}."
        return self.reply(f"-= Welcome to TextWorld, ALFRED! =-\n\n{room}\n\nYour task is to: {self.goal}")

    def send(self, command):
        self.sent.append(command)
        verb, *rest = command.split()
        thing, place = " ".join(rest[:2]), " ".join(rest[-2:])
        if verb == "go":
            self.at = place
            return self.reply(f"You arrive at {'loc 7' if self.is_old else place}. {self.view()}")
        if verb == "open":
            self.shut.remove(place)
            return self.reply(f"You open the {place}. {self.view()}")
        if verb == "take":
            self.places[place].remove(thing)
            self.held = thing
            return self.reply(f"You pick up the {thing} from the {place}.")
        if verb in ("put", "move"):
            self.places[place].append(thing)
            self.held = None
            return self.reply(f"You {verb} the {thing} {rest[2]} the {place}.")
        if verb in APPLIANCES.values():
            return self.reply(f"You {verb} the {thing} using the {place}.")
        return self.reply(f"You turn on the {thing}." if verb == "use" else "Nothing happens.")

    def places_of(self, kind):
        return {place for place, things in self.places.items() if any(kind in each for each in things)}

    def close(self):
        pass

    def view(self):
        if self.at in self.shut:
            return f"The {self.at} is closed."
        where = f"The {self.at} is open. In it" if self.at.startswith(CLOSABLE) else f"On the {self.at}"
        return f"{where}, you see {listed(self.places[self.at])}."

    def reply(self, text):
        at, held = self.at, self.held
        commands = ["inventory", "look", *(f"go to {place}" for place in self.places if place != at)]
        if at in self.shut:
            commands.append(f"open {at}")
        elif at:
            commands += [f"use {thing}" for thing in self.places[at] if "lamp" in thing]
            if held:
                commands.append(f"put {held} in/on {at}" if self.is_old else f"move {held} to {at}")
            else:
                commands += [f"take {thing} from {at}" for thing in self.places[at] if "lamp" not in thing]
        if held and (verb := APPLIANCES.get(at.split()[0])):
            commands.append(f"{verb} {held} with {at}")
        return Reply(text, sorted(commands), bool(self.sent and self.is_won(self)))
