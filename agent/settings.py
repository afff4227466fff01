"""Settings, from `settings.toml` in the home folder and from TRIALSIEVE_* variables, which win."""

import os
import tomllib
from pathlib import Path

import platformdirs
from pydantic import Field, ValidationError
from pydantic_settings import BaseSettings, PydanticBaseSettingsSource, SettingsConfigDict

from fhir_adapters.settings import ServerSettings
from fhir_adapters.writeback.settings import WriteSettings
from model.errors import InputError
from model.policy import Policy
from model.profiles import ModelSettings


def _home() -> Path:
    return Path(os.environ.get("TRIALSIEVE_HOME") or platformdirs.user_data_dir("trialsieve"))


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="TRIALSIEVE_", env_nested_delimiter="__")

    home: Path = Field(default_factory=_home)
    ehr: ServerSettings = Field(default_factory=ServerSettings)
    write: WriteSettings = Field(default_factory=WriteSettings)
    models: ModelSettings = Field(default_factory=ModelSettings)
    policy: Policy = Field(default_factory=Policy)

    @classmethod
    def settings_customise_sources(
        cls,
        settings_cls: type[BaseSettings],
        init_settings: PydanticBaseSettingsSource,
        env_settings: PydanticBaseSettingsSource,
        dotenv_settings: PydanticBaseSettingsSource,
        file_secret_settings: PydanticBaseSettingsSource,
    ) -> tuple[PydanticBaseSettingsSource, ...]:
        return env_settings, init_settings


def load_settings() -> Settings:
    path = Path(os.environ.get("TRIALSIEVE_SETTINGS") or _home() / "settings.toml")
    try:
        named = "TRIALSIEVE_SETTINGS" in os.environ
        return Settings(**(tomllib.loads(path.read_text(encoding="utf-8-sig")) if named or path.exists() else {}))
    except (OSError, UnicodeDecodeError, tomllib.TOMLDecodeError) as error:
        raise InputError(f"Cannot read the settings in {path}: {error}. Save it as TOML in UTF-8.") from None
    except ValidationError as error:
        problems = "; ".join(f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors())
        raise InputError(f"Bad settings ({problems}). Correct {path} or the TRIALSIEVE_* variable.") from None
