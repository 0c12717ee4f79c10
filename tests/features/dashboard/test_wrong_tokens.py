"""A stranger's wrong tokens and the owner's right one, from one address."""

from dashboard_traffic import fetch, start

LONG_TOKEN = "test-only-admin-token-of-ample-length"


async def test_wrong_tokens_do_not_shut_out_a_token_too_long_to_guess(bench):
    url = await start(bench, adminToken=LONG_TOKEN)
    statuses = [(await fetch(f"{url}/metrics", {"Authorization": "Bearer guess"}))[0] for _ in range(6)]
    assert statuses == [401] * 5 + [429]
    assert (await fetch(f"{url}/metrics", {"Authorization": f"Bearer {LONG_TOKEN}"}))[0] == 200
    assert (await fetch(f"{url}/dashboard", {"Sec-Fetch-Dest": "document"}, {"token": LONG_TOKEN}))[0] == 303
