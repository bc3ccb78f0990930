import getpass

import pytest

from support.cluster import Cluster


@pytest.fixture(scope="session")
def running_cluster():
    with Cluster() as cluster:
        yield cluster


@pytest.fixture
def cluster(running_cluster, home):
    """The cluster, with `home` set up to use it."""
    home.env.update(running_cluster.settings)
    home.path.mkdir(0o700)
    (home.path / "flowd.toml").write_text(f'slurm_spool = "{home.work}/spool"\n')
    yield running_cluster
    running_cluster.call("scancel", "--user", getpass.getuser())
