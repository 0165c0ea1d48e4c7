import httpx
import pytest

from hustings.errors import InputError
from hustings.web.auth import Access

TOKEN = "a-token-that-is-long-enough"
BEARER = {"Authorization": f"Bearer {TOKEN}"}


def explain(server, user="ada", **options):
    return httpx.post(f"{server.url}/api/explain", json={"user": user}, **options)


@pytest.mark.parametrize(
    "exposure", [{"host": "0.0.0.0"}, {"host": "::"}, {"host": ""}, {"names": ("news.example",)}]
)
def test_reaching_beyond_loopback_needs_a_token_or_public(exposure):
    for token in (None, "", "short"):
        with pytest.raises(InputError, match="HUSTINGS_TOKEN"):
            Access(token=token, **exposure)
    with pytest.raises(InputError, match="16 or more"):
        Access(token="short", public=True, **exposure)
    assert Access(token=TOKEN, **exposure).exposed
    assert Access(public=True, **exposure).exposed


@pytest.mark.parametrize("public", [False, True])
def test_a_user_is_explained_only_to_the_operator(serving, made_up, public):
    server = serving(made_up(), Access(token=TOKEN, public=public))
    assert explain(server).status_code == 401
    assert explain(server, headers={"Authorization": "Bearer wrong"}).status_code == 401
    assert explain(server, headers={"Authorization": "Basic !"}).status_code == 401
    assert explain(server, headers=BEARER).json()["sources"]["posts"]["predicted"] == "Reds"
    assert explain(server, "nobody", headers=BEARER).status_code == 404
    assert explain(server, "x" * 5000, headers=BEARER).status_code == 413


def test_without_a_token_no_user_is_explained(serving, made_up):
    server = serving(made_up(), Access(token=""))
    assert explain(server, headers={"Authorization": "Bearer"}).status_code == 403


def test_with_a_token_set_even_loopback_is_asked_for_it_unless_it_is_public(serving, made_up):
    url = serving(made_up(), Access(token=TOKEN)).url
    for path in ("/", "/api/estimates", "/api/events", "/views/overview", "/openapi.json"):
        assert httpx.get(url + path).status_code == 401
    assert httpx.get(f"{url}/healthz").status_code == 200
    assert httpx.get(url, auth=("anyone", TOKEN)).status_code == 200
    assert httpx.get(serving(made_up(), Access(token=TOKEN, public=True)).url).status_code == 200


@pytest.mark.parametrize("name", ["news.example", "news.example:8443", "https://NEWS.example/"])
def test_an_allowed_host_may_have_a_port_or_a_scheme(name):
    access = Access(token=TOKEN, names=(name,))
    assert access.knows("News.example:443") and access.knows("news.example")
    assert not any(map(access.knows, ("other.example", "https", "", "[")))


@pytest.mark.parametrize("name", ["", "*", "*.example", "https://", "a.example,b.example"])
def test_an_allowed_host_that_could_match_nothing_is_refused(name):
    with pytest.raises(InputError, match="--allow-host"):
        Access(token=TOKEN, names=(name,))


def test_only_the_servers_own_names_are_answered(serving, made_up):
    url = serving(made_up()).url
    expected = {"localhost:1": 200, "[::1]:1": 200, "other.example": 400, "127.0.0.1.example": 400}
    found = {host: httpx.get(url, headers={"Host": host}).status_code for host in expected}
    assert found == expected


def test_the_policy_allows_no_script_but_the_pages_own(serving, made_up):
    policy = httpx.get(serving(made_up()).url).headers["Content-Security-Policy"]
    assert policy.startswith("default-src 'none'; script-src 'sha256-")
    assert "unsafe" not in policy
