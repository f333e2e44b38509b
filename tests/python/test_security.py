import bellman
import grpc
import pytest
import trustme
from pytest import approx

from tests.python.serving import Server

TOKEN = "a-token-for-tests"


def solve_one_state(client):
    with client:
        return client.solve(bellman.from_rows([0, 1], [[1]], [1]), discount=0.5).values[0]


def refusal(client):
    with pytest.raises(bellman.Error) as fault:
        solve_one_state(client)
    return fault.value.code


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("secrets")
    authority, stranger = trustme.CA(), trustme.CA()
    authority.cert_pem.write_to_path(folder / "ca.pem")
    stranger.cert_pem.write_to_path(folder / "stranger-ca.pem")
    for name, issuer in (("server", authority), ("client", authority), ("stranger", stranger)):
        issued = issuer.issue_cert(f"{name}.test")
        issued.cert_chain_pems[0].write_to_path(folder / f"{name}.pem")
        issued.private_key_pem.write_to_path(folder / f"{name}.key")
    (folder / "token").write_text(TOKEN + "\n")
    return folder


def tls_flags(files):
    return "--tls-cert", files / "server.pem", "--tls-key", files / "server.key"


def test_tls_with_a_token(files):
    with Server(*tls_flags(files), "--token-file", files / "token") as server:

        def connect(**changes):
            right = {"token": TOKEN, "ca_file": files / "ca.pem", "server_name": "server.test"}
            return bellman.connect(server.address, **right | changes)

        assert solve_one_state(connect()) == approx(2)
        assert solve_one_state(connect(token=(files / "token").read_text())) == approx(2)
        assert refusal(connect(token=None)) == grpc.StatusCode.UNAUTHENTICATED
        assert refusal(connect(token="another")) == grpc.StatusCode.UNAUTHENTICATED
        assert refusal(connect(server_name="other.test")) == grpc.StatusCode.UNAVAILABLE
        assert refusal(connect(ca_file=files / "stranger-ca.pem")) == grpc.StatusCode.UNAVAILABLE
        assert refusal(connect(ca_file=None, server_name=None)) == grpc.StatusCode.UNAVAILABLE


def test_client_certificates(files):
    with Server(*tls_flags(files), "--client-ca", files / "ca.pem") as server:

        def connect(name):
            own = {"cert": files / f"{name}.pem", "key": files / f"{name}.key"} if name else {}
            return bellman.connect(
                server.address, ca_file=files / "ca.pem", server_name="server.test", **own
            )

        assert solve_one_state(connect("client")) == approx(2)
        assert refusal(connect("stranger")) == grpc.StatusCode.UNAVAILABLE
        assert refusal(connect(None)) == grpc.StatusCode.UNAVAILABLE


def test_a_token_needs_no_tls_on_loopback(files):
    with Server("--token-file", files / "token") as server:
        assert solve_one_state(bellman.connect(server.address, token=TOKEN)) == approx(2)


def test_unsafe_or_mistaken_settings_are_refused_before_any_channel_is_made(files, monkeypatch):
    monkeypatch.delattr(grpc, "insecure_channel")
    monkeypatch.delattr(grpc, "secure_channel")
    with pytest.raises(ValueError, match="unencrypted") as fault:
        bellman.connect("planner.invalid:50051", token=TOKEN)
    assert TOKEN not in str(fault.value)
    with pytest.raises(ValueError, match="one line"):
        bellman.connect(token="two\nlines")
    with pytest.raises(ValueError, match="cert and key"):
        bellman.connect(cert=files / "client.pem")
    with pytest.raises(ValueError, match="not in PEM"):
        bellman.connect(ca_file=files / "token")
