"""Where Zotero is: the [zotero] table of the config."""

from typing import Literal
from urllib.parse import urlsplit

from pydantic import BaseModel, ConfigDict, field_validator


class ZoteroSettings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    api: Literal["local", "web"] = "local"
    url: str | None = None

    @field_validator("url")
    @classmethod
    def _is_a_plain_address(cls, url: str | None) -> str | None:
        if url is not None:
            parts = urlsplit(url)
            if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
                raise ValueError("must be an address such as http://127.0.0.1:23119/api")
            if parts.username or parts.query or parts.fragment or not url.isprintable() or " " in url:
                raise ValueError("must hold only a host, a port and a path")
        return url

    @property
    def endpoint(self) -> str:
        if self.api == "web":
            return (self.url or "https://api.zotero.org").rstrip("/")
        return (self.url or "http://127.0.0.1:23119").rstrip("/").removesuffix("/api") + "/api"
