from s1a import Environment, Turn


class Corridor(Environment):
    """A sign says on which side the way out lies, three steps off."""

    max_steps = 12
    episodes = 4

    def reset(self, seed):
        self.side, self.place = ("west", "east")[seed % 2], 0
        return self.turn("")

    def step(self, option):
        self.place += {f"walk {self.side}": 1, "wait": 0}.get(option, -1)
        return self.turn("Nothing happens." if option == "wait" else f"You are at {self.place}.")

    def expert(self):
        return [f"walk {self.side}"]

    def turn(self, feedback):
        is_out = self.place == 3
        options = [] if is_out else ["wait", "walk west", "walk east"]
        return Turn({"sign": f"Exit {self.side}", "place": self.place}, options, "Get out.", feedback, is_out)
