"""browser-use's session and tools, driven as its agent drives them, less the screenshot."""

from importlib import import_module

from evals.speed.drivers.base import HEIGHT, WIDTH, Driver, State, Target, not_offered, serve


class BrowserUse(Driver):
    async def start(self) -> None:
        library = import_module("browser_use")  # only its own environment has it
        profile = library.BrowserProfile(
            executable_path=self.chromium,
            headless=True,
            enable_default_extensions=False,
            highlight_elements=False,
            viewport={"width": WIDTH, "height": HEIGHT},
        )
        self._session, self._tools = library.BrowserSession(browser_profile=profile), library.Tools()
        self.closers.push_async_callback(self._session.kill)
        await self._session.start()

    async def open(self, url: str) -> State:
        await self._tools.navigate(url=url, browser_session=self._session)
        return await self._look()

    async def find(self, target: Target) -> int:
        if (index := self._index_of(target)) is None:
            cdp = await self._session.get_or_create_cdp_session()
            script = {"expression": target.scroll_script}
            await cdp.cdp_client.send.Runtime.evaluate(params=script, session_id=cdp.session_id)
            await self._look()
            if (index := self._index_of(target)) is None:
                raise not_offered(target)
        return index

    async def step(self, found: int, target: Target) -> State:
        result = await self._tools.click(index=found, browser_session=self._session)
        if result.error:
            raise RuntimeError(result.error)
        return await self._look()

    async def _look(self) -> State:
        self._summary = await self._session.get_browser_state_summary(include_screenshot=False)
        return State(self._summary.url, self._summary.dom_state.llm_representation())

    def _index_of(self, target: Target) -> int | None:
        tag = "a" if target.navigates else "button"
        for index, node in self._summary.dom_state.selector_map.items():
            if node.tag_name == tag and node.get_all_children_text() == target.name:
                return int(index)
        return None


if __name__ == "__main__":
    serve(BrowserUse())
