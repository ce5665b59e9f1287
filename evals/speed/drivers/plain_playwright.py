"""Playwright for Python, with the snapshot that it makes for models."""

from playwright.async_api import async_playwright

from evals.speed.drivers.base import HEIGHT, WIDTH, Driver, State, Target, not_offered, ref_in, serve


class Playwright(Driver):
    async def start(self) -> None:
        playwright = await self.closers.enter_async_context(async_playwright())
        browser = await playwright.chromium.launch(executable_path=self.chromium)
        self.closers.push_async_callback(browser.close)
        self._page = await browser.new_page(viewport={"width": WIDTH, "height": HEIGHT})

    async def open(self, url: str) -> State:
        await self._page.goto(url, wait_until="domcontentloaded")
        return await self._look()

    async def find(self, target: Target) -> str:
        if ref := ref_in(self.state.text, target) or ref_in((await self._look()).text, target):
            return ref
        raise not_offered(target)

    async def step(self, found: str, target: Target) -> State:
        await self._page.locator(f"aria-ref={found}").click()
        if target.navigates:
            await self._page.wait_for_load_state("domcontentloaded")
        return await self._look()

    async def _look(self) -> State:
        return State(self._page.url, await self._page.aria_snapshot(mode="ai"))


if __name__ == "__main__":
    serve(Playwright())
