"""The task runners that a developer would otherwise use. None keeps a record of its runs."""

import json
from abc import abstractmethod
from pathlib import Path

from bench.engines.base import PEERS, Argv, Engine, Shape


class TaskRunner(Engine):
    """Runs the task `all` of a file that it is given."""

    @abstractmethod
    def text(self, shape: Shape) -> str:
        ...

    def file_of(self, shape: Shape) -> Path:
        path = self.folder / f"{shape.steps}-{shape.parallel}-{shape.form.name}.yml"
        if not path.exists():
            path.write_text(self.text(shape))
        return path


def rules(shape: Shape) -> str:
    """As both make and just read them."""
    line = f"\t{shape.form.value}\n"
    if not shape.parallel:
        return "all:\n" + line * shape.steps
    names = [f"s{index}" for index in range(shape.steps)]
    return f"all: {' '.join(names)}\n" + "".join(f"{name}:\n{line}" for name in names)


class Just(TaskRunner):
    name = "just"

    def text(self, shape: Shape) -> str:
        return ("[parallel]\n" if shape.parallel else "") + rules(shape)

    def command(self, shape: Shape) -> Argv:
        return [PEERS / "just/bin/just", "--justfile", self.file_of(shape), "all"]


class Make(TaskRunner):
    name = "make"

    def text(self, shape: Shape) -> str:
        return rules(shape)

    def command(self, shape: Shape) -> Argv:
        return ["make", "--jobs", "--file", self.file_of(shape), "all"]


class Task(TaskRunner):
    name = "Task"

    def text(self, shape: Shape) -> str:
        tasks: dict[str, object] = {"all": {"cmds": [shape.form.value] * shape.steps}}
        if shape.parallel:
            tasks = {f"s{index}": {"cmds": [shape.form.value]} for index in range(shape.steps)}
            tasks["all"] = {"deps": list(tasks)}
        return json.dumps({"version": "3", "tasks": tasks})

    def command(self, shape: Shape) -> Argv:
        return [PEERS / "go-task/bin/task", "--taskfile", self.file_of(shape), "all"]
