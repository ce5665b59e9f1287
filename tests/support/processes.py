import asyncio

import psutil


async def survivors(processes):
    def is_alive(process):
        try:
            return process.status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    for _ in range(200):
        if not (processes := list(filter(is_alive, processes))):
            break
        await asyncio.sleep(0.05)
    return processes
