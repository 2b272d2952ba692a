"""Requests to a hub that may be down, with the checker that is told of its errors."""

import random
from dataclasses import dataclass

import aiohttp

from tests.support.hub import KEY

from .checker import BROKE, Checker

ANSWER_SECONDS = 60


@dataclass
class Answer:
    status: int | None
    """None if no answer came, so that the request may or may not have been carried out."""
    body: dict

    @property
    def ok(self):
        return None if self.status is None else self.status < 300


class Client:
    def __init__(self, folder, seed):
        self.folder, self.seed = folder, seed
        self.checker = Checker()

    def random(self, purpose):
        """One for each purpose, so that timing does not change what any of them draws."""
        return random.Random(f"{self.seed}/{purpose}")

    def open_session(self, hub):
        self.session = aiohttp.ClientSession(hub.url, headers={"Authorization": f"Bearer {KEY}"})
        return self.session

    async def ask(self, method, path, body=None):
        """A request that may meet a hub that is down."""
        timeout = aiohttp.ClientTimeout(ANSWER_SECONDS)
        url = path if path.startswith(("/v1", "/hooks")) else f"/api/v1{path}"
        try:
            async with self.session.request(method, url, json=body, timeout=timeout) as response:
                answer = Answer(response.status, await response.json())
        except TimeoutError:
            self.checker.find(BROKE, f"{method} {path} got no answer in {ANSWER_SECONDS} s")
            return Answer(None, {})
        except aiohttp.ClientError:
            return Answer(None, {})
        self.checker.counts["requests"] += 1
        if answer.status == 500 and not path.startswith("/tools/"):  # a plugin's own error
            self.checker.find(BROKE, f"{method} {path} gave 500: {answer.body}")
        return answer

    async def tool(self, tool, /, **arguments):
        return await self.ask("POST", f"/tools/{tool}", {"arguments": arguments})
