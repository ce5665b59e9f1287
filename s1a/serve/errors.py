"""A refused request, and how each API words one."""

from collections.abc import Mapping, Sequence
from typing import Any

from fastapi.responses import JSONResponse
from pydantic import ValidationError

from s1a.errors import one_line

SYSTEM_ONE, PROCESS = "/v1/systemone", "/process"

_OPENAI_TYPES = {401: "authentication_error", 403: "permission_error", 429: "rate_limit_error"}


class ApiError(Exception):
    """`place` is the path of the field at fault."""

    def __init__(
        self,
        status: int,
        code: str,
        message: str,
        place: Sequence[str | int] = (),
        headers: Mapping[str, str] | None = None,
    ) -> None:
        super().__init__(message)
        self.status, self.code, self.place, self.headers = status, code, place, headers

    def response(self, path: str) -> JSONResponse:
        return JSONResponse(self._body(path), self.status, self.headers)

    def _body(self, path: str) -> dict[str, Any]:
        message = one_line(self, 600)
        if path.startswith(PROCESS):
            return {"error": message}
        if path.startswith(SYSTEM_ONE):
            if self.status == 422:
                return {"detail": [{"loc": ["body", *self.place], "msg": message, "type": self.code}]}
            return {"detail": {"message": message, "type": self.code}}
        kind = _OPENAI_TYPES.get(
            self.status, "server_error" if self.status >= 500 else "invalid_request_error"
        )
        param = ".".join(map(str, self.place)) or None
        return {"error": {"message": message, "type": kind, "param": param, "code": self.code}}


def invalid(error: ValidationError, status: int) -> ApiError:
    # Of a union's complaints, the deepest is about the form that the sender meant.
    problem = max(error.errors(include_input=False), key=lambda each: len(each["loc"]))
    field = ".".join(map(str, problem["loc"])) or "the body"
    return ApiError(status, problem["type"], f"Correct `{field}`: {problem['msg']}.", problem["loc"])
