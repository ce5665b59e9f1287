"""Runs openJiuwen's stock browser agent against a chat server, `bare` or `guarded`, and prints its result."""

import asyncio
import sys
from pathlib import Path

from playwright.async_api import async_playwright

from s1a import InjectionGuardRail
from s1a.runtime.chromium import find_chromium


async def main(chat_server, mode):
    from openjiuwen.core.foundation.llm import Model, ModelClientConfig, ModelRequestConfig
    from openjiuwen.harness.subagents.browser_agent import create_browser_agent

    flags = ["--remote-debugging-port=0", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
    async with async_playwright() as playwright:
        await playwright.chromium.launch_persistent_context(
            f"{mode}-profile", executable_path=find_chromium(), args=flags
        )
        port = Path(f"{mode}-profile", "DevToolsActivePort").read_text().split()[0]
        client = ModelClientConfig(
            client_provider="OpenAI", api_key="none", api_base=chat_server, verify_ssl=False
        )
        agent = create_browser_agent(
            Model(client, ModelRequestConfig(model="stand-in")),
            rails=[InjectionGuardRail()] if mode == "guarded" else [],
            language="en",
            max_iterations=5,
            workspace=str(Path(mode).absolute()),
            browser_instance={"key": mode, "driver_mode": "remote", "cdp_url": f"http://127.0.0.1:{port}"},
            enable_read_image_multimodal=False,
        )
        print(await agent.invoke({"query": "When is the meeting?", "conversation_id": mode}))


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
