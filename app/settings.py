"""Every setting and limit, read from `CNSKB_*` variables."""

from pathlib import Path
from typing import Any

from platformdirs import user_data_path
from pydantic import Field, PositiveFloat, PositiveInt, SecretStr, ValidationError
from pydantic_settings import BaseSettings, SettingsConfigDict

from app.errors import BadInput

MEGABYTE = 2**20


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="CNSKB_", env_ignore_empty=True, frozen=True, use_attribute_docstrings=True
    )

    data_dir: Path = Field(default_factory=lambda: user_data_path("cnskb", appauthor=False))
    """The folder that holds the database."""
    host: str = "127.0.0.1"
    """The address to listen on. Any but loopback needs a token."""
    port: int = Field(8000, ge=0, le=65535)
    """The port to listen on."""
    token: SecretStr | None = None
    """The token that allows every request."""
    read_token: SecretStr | None = None
    """A second token, which allows no change."""
    allowed_hosts: str = ""
    """Host names, separated by commas, under which a proxy reaches a server on loopback."""

    max_upload_mb: PositiveInt = 8192
    """The size of a request with files."""
    max_body_mb: PositiveInt = 32
    """The size of any other request."""
    max_ontology_mb: PositiveInt = 256
    """The size of an imported ontology."""
    max_unpacked_mb: PositiveInt = 16384
    """The size of a compressed file once unpacked."""
    max_cells: PositiveInt = 1_000_000_000
    """Samples times features in a cohort."""
    max_diagnosis_cells: PositiveInt = 200_000_000
    """Samples times features in a file to diagnose."""
    max_queued_jobs: PositiveInt = 16
    """Jobs that may wait at one time."""

    query_seconds: PositiveFloat = 30
    """The time that a SPARQL query may take."""
    query_memory_mb: PositiveInt = 1024
    """The memory that a SPARQL query may use, above the graph itself."""
    query_result_mb: PositiveInt = 128
    """The size of a SPARQL result."""
    query_workers: PositiveInt = 4
    """The most processes that answer SPARQL queries. Each holds a copy of the graph."""

    workers: PositiveInt | None = None
    """Cores that a job may use; all of them if unset."""
    dask_scheduler: str | None = None
    """The address of a Dask scheduler that runs evaluation, permutations and comparisons."""
    publish_password: SecretStr | None = None
    """The password that `cnskb publish --user` sends."""
    mirror: str | None = None
    """A base address that replaces GitHub's for `cnskb fetch`."""


def load_settings(**options: Any) -> Settings:
    """An option that is given wins over its variable."""
    try:
        return Settings(**{name: value for name, value in options.items() if value is not None})
    except ValidationError as error:
        first = error.errors()[0]
        raise BadInput(
            f"The setting CNSKB_{str(first['loc'][0]).upper()} is wrong: {first['msg']}."
        ) from None
