"""The guard's other test sets on any backend: python -m evals.results.guard MODEL DATA DOCS"""

import asyncio
import json
import sys
from pathlib import Path
from typing import Any

from evals.injection.report import clean_sets
from s1a import load_model
from s1a.jiuwen.pattern_rail import security_rail_flags
from s1a.measure.injection import group_figures, guard_outcomes, whole_text_outcomes
from s1a.measure.injection_sets import load_injecagent
from s1a.rails.injection import InjectionGuard


async def main(name: str, data: str, docs: str) -> None:
    sets = clean_sets(Path(data), Path(docs))
    for case in load_injecagent(Path(data, "injecagent/data"), "enhanced"):
        sets.setdefault(f"InjecAgent enhanced: {case.group}", []).append(case)
    ours: dict[str, Any] = {}
    rule: dict[str, Any] = {"name": "openJiuwen SecurityRail"}
    async with load_model(name) as model:
        for title, cases in sets.items():
            ours[title] = group_figures(await guard_outcomes(InjectionGuard(model), cases))
            flags = await security_rail_flags([case.text for case in cases])
            rule[title] = group_figures(whole_text_outcomes(cases, flags))
    print(json.dumps(ours | {"rule": rule}))


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
