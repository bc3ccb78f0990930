"""Tools that have no flows, so that a shell script stands for one. None waits for the disk."""

import shlex

from bench.engines.base import PEERS, Argv, Engine, Shape
from bench.measure import until

SLOTS = "256"


def script(*lines: str) -> Argv:
    return ["sh", "-ec", "\n".join(lines)]


class Shell(Engine):
    """The floor: it keeps no record."""

    name = "sh"

    def command(self, shape: Shape) -> Argv:
        step = shlex.join(shape.step_argv()) + (" &" if shape.parallel else "")
        return script(*[step] * shape.steps, "wait")


class TaskSpooler(Engine):
    name = "task-spooler"

    def start(self) -> None:
        self.env.update(TS_SOCKET=str(self.folder / "tsp.sock"), TS_SLOTS=SLOTS)
        self.call("tsp", "-l")

    def command(self, shape: Shape) -> Argv:
        if shape.steps == 1:
            return ["tsp", "-f", *shape.step_argv()]
        step = shlex.join(shape.step_argv())
        if shape.parallel:
            drain = "while tsp -l | grep -Eq '^[0-9]+ +(queued|running)'; do sleep 0.002; done"
            return script(*[f"tsp {step}"] * shape.steps, drain)
        return script(f"tsp {step}", *[f"tsp -d {step}"] * (shape.steps - 1), "tsp -w")


class Pueue(Engine):
    name = "pueue"

    def start(self) -> None:
        programs = PEERS / "pueue/bin"
        self.pueue = programs / "pueue"
        self.serve(programs / "pueued")

        def configured() -> bool:
            self.call(self.pueue, "parallel", SLOTS)
            return True

        until(configured, "pueued")

    def command(self, shape: Shape) -> Argv:
        # pueue hands its own shell the text of a command, so both forms of a step are the same.
        if shape.steps == 1:
            return [self.pueue, "add", "--immediate", "--follow", "/bin/true"]
        pueue = shlex.quote(str(self.pueue))
        after = "" if shape.parallel else "${last:+--after $last}"
        add = f"last=$({pueue} add --print-task-id {after} -- /bin/true)"
        return script(*[add] * shape.steps, f"{pueue} wait --quiet")
