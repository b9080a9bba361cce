"""Settings, from `MARKERLAB_*` environment variables or the command line."""

import ipaddress
from pathlib import Path
from typing import Any, Literal

from pydantic import Field, ValidationError, field_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

from analysis.errors import UserError

MAX_WORKERS_BY_DEFAULT = 16  # each worker holds a run's matrices
_EXAMPLES = {"public_url": "https://markerlab.example.org, with no path", "broker_url": "redis://:password@host:6379/0"}


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="MARKERLAB_", env_ignore_empty=True)

    home: Path = Path("~/.markerlab")
    database_url: str | None = None  # None: SQLite in the data folder
    broker_url: str | None = Field(None, pattern="^rediss?://")  # None: the filesystem broker in the data folder
    public_url: str | None = Field(None, pattern=r"^https?://[^/\s]+/?$")
    host: str = "127.0.0.1"
    port: int = Field(8050, ge=0, le=65535)
    workers: int | None = Field(None, ge=0, le=1024)  # None: one per core; 0: `serve` starts none
    memory_gb: float | None = Field(None, gt=0)  # of a machine with workers; None: this machine's
    log_level: Literal["debug", "info", "warning", "error"] = "info"

    @field_validator("home")
    @classmethod
    def _absolute(cls, home: Path) -> Path:
        return home.expanduser().absolute()

    @property
    def worker_count(self) -> int:
        from joblib import cpu_count  # which minds a container's limit

        return self.workers or min(cpu_count(), MAX_WORKERS_BY_DEFAULT)

    @property
    def on_network(self) -> bool:
        """Whether other machines can reach the dashboard, which then needs accounts."""
        return self.public_url is not None or not is_loopback(self.host)


def read_settings(**given: Any) -> Settings:
    """Return the environment's settings, overridden by those `given`. Refuse an invalid one by name."""
    try:
        return Settings(**given)
    except ValidationError as errors:
        error = errors.errors()[0]
    name = str(error["loc"][0])
    reason = f"It must look like {_EXAMPLES[name]}" if name in _EXAMPLES else error["msg"]
    raise UserError(f"MARKERLAB_{name.upper()} is not valid. {reason}.")


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
