import aiohttp


async def get(url):
    async with aiohttp.ClientSession() as session, session.get(url) as response:
        return response.status, await response.text()


async def test_the_folder_is_not_listed(pages):
    assert (await get(f"{pages}/"))[0] == 404
