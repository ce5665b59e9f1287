"""Settings from `S1A_*` environment variables. Arguments and flags take precedence over them."""

from pathlib import Path

import platformdirs
from pydantic import Field, SecretStr, ValidationError, field_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

from s1a.errors import UsageError
from s1a.textfiles import user_path


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="S1A_", env_ignore_empty=True)

    model: str = "local"
    home: Path = Field(default_factory=lambda: platformdirs.user_data_path("s1a", appauthor=False))
    cache: Path = Field(default_factory=lambda: platformdirs.user_cache_path("s1a", appauthor=False))
    policies: Path | None = None
    chromium: str | None = None
    encoder_dir: Path | None = None

    ledger: Path | None = None
    ledger_usd: float | None = Field(default=None, ge=0)

    jev_server: str | None = None
    jev_max_options: int | None = Field(default=None, ge=2)
    jev_timeout: float = Field(default=10, gt=0)

    chat_model: str | None = None
    chat_base_url: str | None = None
    chat_api_key: SecretStr | None = None
    chat_input_price: float | None = Field(default=None, ge=0)
    chat_output_price: float | None = Field(default=None, ge=0)

    @field_validator("home", "cache", "policies", "encoder_dir", "ledger")
    @classmethod
    def _expand(cls, path: Path | None) -> Path | None:
        return path and user_path(path).absolute()


def load_settings() -> Settings:
    """Reads the environment afresh, so that a host program may change it between runs."""
    try:
        return Settings()
    except ValidationError as error:
        problem = error.errors()[0]
        variable = f"S1A_{problem['loc'][0]}".upper()
        raise UsageError(f"{variable} is not valid ({problem['msg']}); correct it or unset it.") from None
