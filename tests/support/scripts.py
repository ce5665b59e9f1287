import re


def says(answer):
    def script():
        return answer
        yield

    return script


def calls(*steps):
    """A script that makes these calls and answers with their results."""

    def script():
        results = []
        for step in steps:
            results.append((yield step))
        return "\n".join(results)

    return script


def ref_of(snapshot, name):
    return re.search(rf'"{re.escape(name)}"[^\]]*ref=(\w+)', snapshot)[1]
