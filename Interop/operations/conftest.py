import secrets
from concurrent.futures import ThreadPoolExecutor

import pytest
from support.server import Server

from .cluster import Cluster


@pytest.fixture(scope="session")
def cluster():
    made = Cluster()
    yield made
    made.remove()


@pytest.fixture
def new_cluster():
    """Starts clusters that the test may break."""
    made = []

    def start(primary=None):
        made.append(Cluster(primary))
        return made[-1]

    yield start
    for each in made:
        each.remove()


@pytest.fixture
def node(binary, tmp_path):
    """Prepares servers, on SQLite or the database URL given, with one pair of secrets. The test starts them."""
    made = []
    environment = {"LATCHKEY_SECRET": secrets.token_hex(20), "LATCHKEY_ADMIN_TOKEN": secrets.token_hex(20)}

    def prepare(database=None, like=None, **settings):
        usual = {"database": database, "rate_limit": {"enabled": False}, "trusted_proxies": ["127.0.0.1"]}
        server = Server(binary, tmp_path / f"node{len(made)}", usual | settings, environment=environment)
        if like:
            server.issuer = like.issuer
            server.settings |= {"issuer": like.issuer, "listen": f"127.0.0.1:{server.port}"}
        made.append(server)
        return server

    yield prepare
    for each in made:
        each.stop()


@pytest.fixture(params=["sqlite", "postgres"])
def new_database(request):
    """Gives the `database` setting for an empty database, on each engine in turn."""
    if request.param == "sqlite":
        return lambda: None
    cluster = request.getfixturevalue("cluster")
    return lambda: cluster.url(cluster.new_database())


@pytest.fixture
def two_nodes(node, cluster):
    """Starts two nodes of one issuer at the same moment, on an empty database."""

    def start(**settings):
        url = cluster.url(cluster.new_database())
        first = node(url, **settings)
        with ThreadPoolExecutor() as pool:
            return list(pool.map(Server.start, [first, node(url, like=first, **settings)]))

    return start
