"""A real, private Slurm cluster: a controller and two nodes on loopback."""

import contextlib
import getpass
import os
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

from support.home import until

NODES = ("node1", "node2")
CPUS_PER_NODE = 4

CONFIGURATION = """
ClusterName=flow
SlurmctldHost={host}(127.0.0.1)
SlurmctldPort={ports[0]}
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser={user}
SlurmdUser={user}
AuthInfo=socket={folder}/munge.sock
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/%n
SlurmctldPidFile={folder}/controller.pid
SlurmdPidFile={folder}/%n.pid
MailProg=/bin/true
MpiDefault=none
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0,sched_min_interval=0,sched_interval=1
MessageTimeout=5
NodeName=node1 NodeHostname={host} NodeAddr=127.0.0.1 Port={ports[1]} CPUs={cpus} RealMemory=4000
NodeName=node2 NodeHostname={host} NodeAddr=127.0.0.1 Port={ports[2]} CPUs={cpus} RealMemory=4000
PartitionName=main Nodes=ALL Default=YES
PartitionName=short Nodes=ALL MaxTime=1
PartitionName=closed Nodes=ALL State=DOWN
"""


class Cluster:
    """As a context, it runs. When run by root, its nodes cannot see the folder `unshared`."""

    def __init__(self) -> None:
        self.folder = Path(tempfile.mkdtemp(prefix="slurm-", dir="/tmp"))
        self.unshared = self.folder / "unshared"
        self.settings = {"SLURM_CONF": str(self.folder / "slurm.conf")}
        self.env = {"PATH": "/usr/sbin:/usr/bin:/sbin:/bin", **self.settings}
        self.servers: dict[str, subprocess.Popen[bytes]] = {}

    def __enter__(self) -> "Cluster":
        with contextlib.ExitStack() as on_failure:
            on_failure.push(self)
            self.configure()
            self.start_munge()
            self.start_controller()
            for node in NODES:
                self.start_node(node)
            self.await_idle()
            on_failure.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        for name in reversed(list(self.servers)):
            self.stop(name)
        shutil.rmtree(self.folder)

    def configure(self) -> None:
        with contextlib.ExitStack() as held:
            sockets = [held.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(3)]
            ports = [each.getsockname()[1] for each in sockets]
        self.unshared.mkdir()
        Path(self.settings["SLURM_CONF"]).write_text(
            CONFIGURATION.format(
                host=socket.gethostname().partition(".")[0],
                user=getpass.getuser(),
                folder=self.folder,
                ports=ports,
                cpus=CPUS_PER_NODE,
            )
        )

    def serve(self, name: str, *argv: str | Path) -> None:
        with open(self.folder / f"{name}.out", "ab") as log:
            self.servers[name] = subprocess.Popen(
                argv, env=self.env, stdin=subprocess.DEVNULL, stdout=log, stderr=log
            )

    def stop(self, name: str) -> None:
        server = self.servers.pop(name)
        server.terminate()
        server.wait()

    def start_munge(self) -> None:
        key = self.folder / "munge.key"
        key.touch(0o600)
        key.write_bytes(os.urandom(128))
        self.folder.chmod(0o711)  # munged wants a socket that everyone can reach.
        files = [f"--{kind}-file={self.folder}/munge.{kind}" for kind in ("key", "pid", "seed")]
        self.serve("munge", "munged", "--foreground", f"--socket={self.folder}/munge.sock", *files)
        until((self.folder / "munge.sock").exists, "munged")

    def start_controller(self) -> None:
        self.serve("controller", "slurmctld", "-D")
        until(lambda: "UP" in self.call("scontrol", "ping", check=False), "slurmctld")

    def start_node(self, node: str) -> None:
        hide = ["unshare", "--mount", "sh", "-ec", 'mount -t tmpfs none "$0"; exec "$@"']
        prefix = [*hide, str(self.unshared)] if os.geteuid() == 0 else []
        self.serve(node, *prefix, "slurmd", "-D", "-N", node)

    def await_idle(self) -> None:
        def states() -> list[str]:
            return self.call("sinfo", "--noheader", "--Node", "-p", "main", "-o", "%t").split()

        until(lambda: states() == ["idle"] * len(NODES), "idle nodes", seconds=60)

    def call(self, *argv: str, check: bool = True) -> str:
        done = subprocess.run(argv, env=self.env, capture_output=True, text=True)
        assert not check or done.returncode == 0, f"{argv}: {done.stderr}"
        return done.stdout

    def jobs(self, run: str = "") -> list[str]:
        """The state of each job that Slurm remembers, of one run or of all."""
        lines = self.call("squeue", "--noheader", "--states=all", "-o", "%T %j").splitlines()
        return [line.split()[0] for line in lines if run in line]
