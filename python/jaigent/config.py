"""The settings that a plugin is given."""

from __future__ import annotations

import os

from jaigent.errors import ConfigurationError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pathlib import Path
    from typing import IO, Any

__all__ = ["Settings"]

_VARIABLES = {"skills_enabled": "SKILLS", "plugins_enabled": "PLUGINS"}
_KEYS = ("api_key", "search_api_key")


class Settings:
    """jaigent's configuration. A plugin gets its own copy, whose keys are None."""

    provider: str = "openai"
    model: str = "gpt-4o-mini"
    api_key: str | None = None
    base_url: str | None = None
    max_steps: int = 12
    temperature: float = 0.2
    max_tokens: int = 16384
    timeout: float = 60.0
    search_backend: str = "duckduckgo"
    search_api_key: str | None = None
    approval: str = "auto"
    retries: int = 3
    budget: float = 0.0
    stream: bool = True
    show_cost: bool = True
    checkpoints: bool = True
    failover: bool = True
    skills_enabled: bool = True
    plugins_enabled: bool = True
    allow_shell: bool = False
    verbose: bool = False
    memory: bool = False
    auto_compact: bool = False
    _path: Path | None

    def __init__(self, *, workspace: str | os.PathLike[str] | None = None, **fields: Any) -> None:
        self.workspace = os.path.realpath(os.path.expanduser(workspace or "."))
        for name in _FIELDS:
            setattr(self, name, fields.pop(name, getattr(Settings, name)))
        if fields:
            raise TypeError(f"Settings has no field {next(iter(fields))!r}")

    @property
    def workspace(self) -> Path:
        """The absolute path of the folder that the agent works in."""
        if self._path is None:
            from pathlib import Path  # 10 ms, so only for those who ask

            self._path = Path(self._workspace)
        return self._path

    @workspace.setter
    def workspace(self, path: str | os.PathLike[str]) -> None:
        self._workspace = os.fspath(path)
        self._path = None

    def open(self, path: str | os.PathLike[str], mode: str = "r", **options: Any) -> IO[Any]:
        """Open a file of the workspace, as the built-in open does. Text is UTF-8.

        Raises SandboxViolation for a path outside the workspace, a secret file,
        .git, and any write to .jaigent or .venv.
        """
        from jaigent.tools import sandbox

        target = sandbox.checked_path(self._workspace, path, writing=bool(set(mode) & set("wax+")))
        if "b" not in mode:
            options.setdefault("encoding", "utf-8")
        return open(target, mode, **options)

    @classmethod
    def from_env(cls) -> Settings:
        """Read the JAIGENT_* variables. Inside jaigent, those of keys are gone."""
        fields: dict[str, Any] = {}
        for name in _FIELDS:
            variable = "JAIGENT_" + _VARIABLES.get(name, name.upper())
            text, default = os.environ.get(variable, "").strip(), getattr(Settings, name)
            if not text:
                continue
            if isinstance(default, bool):
                fields[name] = text.lower() in ("1", "true", "yes", "on")
                continue
            try:
                fields[name] = text if default is None else type(default)(text)
            except ValueError:
                raise ConfigurationError(f"{variable} is {text!r}; want a number") from None
        return cls(workspace=os.environ.get("JAIGENT_WORKSPACE"), **fields)

    def merged_with(self, **overrides: Any) -> Settings:
        """Return a copy with each override that is not None."""
        changed = {name: value for name, value in overrides.items() if value is not None}
        return type(self)(**self._fields() | changed)

    def require_api_key(self) -> str:
        """Return the provider's key. In a plugin there is none, so this raises."""
        if not self.api_key:
            raise ConfigurationError("there is no API key here: plugins are never given one")
        return self.api_key

    def redacted(self) -> dict[str, Any]:
        """Return the fields, with each key as <set> or <unset>."""
        return self._fields() | {name: "<set>" if getattr(self, name) else "<unset>" for name in _KEYS}

    def _fields(self) -> dict[str, Any]:
        return {"workspace": self._workspace} | {name: getattr(self, name) for name in _FIELDS}

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Settings) and self._fields() == other._fields()

    def __repr__(self) -> str:
        return f"Settings({', '.join(f'{name}={value!r}' for name, value in self.redacted().items())})"


_FIELDS = tuple(name for name in Settings.__annotations__ if name != "_path")
