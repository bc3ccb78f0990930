"""200 steps on a private Slurm cluster, beside the same jobs given to sbatch. Needs root."""

import subprocess
from collections.abc import Iterator

from bench.engines.flowd import TRUE, Flowd
from bench.measure import Scale, time_ms, until
from bench.report import Ratios, Table, Target
from support.cluster import Cluster


def run(scale: Scale) -> Iterator[Table]:
    jobs = scale.size(200)
    # Slurm's name look-ups fail where 127.0.0.1 is the only address, as in this namespace.
    subprocess.check_call(["ip", "address", "replace", "127.0.0.2/8", "dev", "lo"])
    with Cluster() as cluster, Flowd() as flowd:
        flowd.env.update(cluster.settings)
        flowd.home.mkdir(0o700)
        (flowd.home / "flowd.toml").write_text(f'slurm_spool = "{flowd.folder}/spool"\n')
        flowd.start()
        each = {"for_each": list(range(jobs)), "max_parallel": jobs, **TRUE}
        flow = flowd.write("jobs", [each], executor="slurm")
        marks = flowd.folder / "marks"
        marks.touch()

        def by_sbatch() -> None:
            # Each job leaves a mark, as asking squeue often enough would slow the controller.
            for _ in range(jobs):
                flowd.call("sbatch", "-o/dev/null", "-t17", f"--wrap=/bin/true; echo >> {marks}")
            until(lambda: marks.stat().st_size == jobs, "the jobs", seconds=600)

        direct = time_ms(by_sbatch)
        cluster.await_idle()
        ours = time_ms(lambda: flowd.ctl("run", flow))
    table = Ratios("Jobs on two Slurm nodes, seconds", "sbatch", "flowctl")
    table.ratio(f"{jobs} jobs", direct / 1000, ours / 1000, Target(at_most=1.2))
    yield table
