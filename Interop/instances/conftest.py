import pytest
from support.server import Server

from instances.app import CLIENT_ID, App, settings
from instances.phones import AndroidPhone, Certified, IPhone


@pytest.fixture(scope="session")
def root():
    return Certified("CN=Test root")


@pytest.fixture(scope="session")
def provider(binary, root, tmp_path_factory):
    """One server for the tests that need no settings of their own."""
    folder = tmp_path_factory.mktemp("provider")
    chosen = settings(root, folder)
    chosen["attestation"]["it_wallet"] = {
        "enabled": True,
        "client_id": CLIENT_ID,
        "wallet_name": "Example Wallet",
        "wallet_link": "https://wallet.example/about",
        "aal": "https://trust.example/LoA/high",
    }
    server = Server(binary, folder, chosen).start()
    yield server
    server.stop()


@pytest.fixture
def install(provider):
    return lambda phone, server=provider: App(server.http, server.issuer, phone)


@pytest.fixture(params=[IPhone, AndroidPhone])
def app(request, install, root):
    return install(request.param(root))


@pytest.fixture(scope="session")
def outcome():
    def read(reply):
        assert reply.headers["Cache-Control"] == "no-store"
        if reply.ok:
            return str(reply.status_code)
        assert reply.headers["Content-Type"] == "application/json"
        assert reply.json()["error_description"]
        return f"{reply.status_code} {reply.json()['error']} {reply.json().get('reason')}"

    return read
