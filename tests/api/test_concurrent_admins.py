import asyncio

import httpx2


def test_more_admins_at_once_than_threads_and_connections_all_get_their_reply(bible):
    bible.store.pool.timeout = 10  # how long a deadlock would last
    transport, headers = httpx2.ASGITransport(bible.client.app), bible.headers("root")

    async def crowd():
        async with httpx2.AsyncClient(transport=transport, base_url="http://testserver", headers=headers) as client:
            return await asyncio.gather(*(client.get("/v1/admin/groups") for _ in range(100)))

    assert {reply.status_code for reply in asyncio.run(crowd())} == {200}
