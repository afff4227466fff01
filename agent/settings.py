"""Settings, from `settings.toml` in the home folder and from TRIALSIEVE_* variables, which win."""

import os
import re
import tomllib
from pathlib import Path
from typing import Annotated, Any, Literal
from zoneinfo import ZoneInfo

import platformdirs
import tzlocal
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, SecretStr, ValidationError, field_validator
from pydantic_settings import BaseSettings, PydanticBaseSettingsSource, SettingsConfigDict, SettingsError

from agent.language_model.settings import LanguageModelSettings
from fhir_adapters.privacy import PrivacySettings
from fhir_adapters.settings import EhrSettings
from fhir_adapters.writeback.settings import WriteSettings
from model.errors import InputError
from model.learned.profiles import ModelSettings
from model.policy import Policy

_MOST_MEGABYTES = 1
_BACKSLASHES = "Put a Windows path in single quotes, as in 'C:\\data\\list.csv'."
_BROKERS = ("amqp://", "amqps://", "filesystem://")  # the last is for tests on a machine with no broker

Url = Annotated[SecretStr | None, BeforeValidator(lambda url: (url.strip() or None) if isinstance(url, str) else url)]


def _home() -> Path:
    return Path(os.environ.get("TRIALSIEVE_HOME") or platformdirs.user_data_dir("trialsieve"))


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)


class StoreSettings(Section):
    url: Url = None  # SQLite in the home folder if there is none


class BrokerSettings(Section):
    url: Url = None  # runs stay in one process if there is none
    options: dict[str, str] = Field(default_factory=dict)  # for kombu's transport

    @field_validator("url")
    @classmethod
    def _is_rabbitmq(cls, url: SecretStr | None) -> SecretStr | None:
        if url and not url.get_secret_value().startswith(_BROKERS):
            raise ValueError("it must look like amqp://user:password@host/vhost")
        return url


class RunSettings(Section):
    batch: int = Field(25, ge=1, le=500)  # patients a job
    attempts: int = Field(5, ge=1)
    retry_seconds: float = Field(5, ge=0)  # doubles with each attempt
    lease_seconds: float = Field(60, gt=0)  # a worker that is silent for this long has died
    write_seconds: float = Field(300, gt=0)  # longer than any one write to the FHIR server can stay in flight
    outage_seconds: float = Field(300, ge=0)  # for which `trialsieve run` waits for the store or the broker
    wait_hours: float = Field(12, gt=0)  # for which a server's Retry-After may keep putting a job off
    export_hours: float = Field(72, gt=0)  # for which an export may stay unready
    overdue_hours: float = Field(24, gt=0)  # `trialsieve health` fails once a run has gone on for this long
    hold_share: float = Field(0.25, gt=0)  # of a study's listed patients, vanishing at once
    hold_count: int = Field(5, ge=1)  # fewer than this is never unusual
    empty_days: int = Field(7, ge=0)  # a chart that stays empty for this long is believed
    reuse_hours: float = Field(24, ge=0)  # a new study's first run takes charts that were read this recently
    history_days: int = Field(800, ge=1)


class SchedulerSettings(Section):
    tick_seconds: float = Field(10, gt=0, le=60)
    status_minutes: float = Field(60, gt=0)  # how often statuses are read back from the FHIR server


class WebSettings(Section):
    url: str = Field("", pattern=r"^(https?://[^/?#\s]+/?)?$")  # at which staff reach the pages
    proxies: str = "127.0.0.1"  # addresses or networks whose X-Forwarded-For and -Proto are believed, with commas
    allow_http: bool = False  # whether the pages may be served beyond loopback with no https `url`
    idle_minutes: float = Field(30, gt=0)
    session_hours: float = Field(12, gt=0)


class OidcSettings(Section):
    issuer: str = Field("", pattern=r"^(https://\S+|http://(localhost|127\.0\.0\.1)(:\d+)?(/\S*)?)?$")
    client_id: str = ""
    client_secret: SecretStr | None = None
    claim: str = "email"  # of the ID token, which holds the account's name


class LaunchSettings(Section):
    client_id: str = ""  # no launch from the EHR is taken if there is none
    client_secret: SecretStr | None = None
    url: str = ""  # the FHIR base that a launch names, if it is not ehr.url


class MailSettings(Section):
    host: str = ""  # no digest is sent if there is none
    port: int = Field(587, ge=1, le=65535)
    security: Literal["starttls", "tls", "none"] = "starttls"
    user: str = ""
    password: SecretStr | None = None
    sender: str = "trialsieve@localhost"


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="TRIALSIEVE_", env_nested_delimiter="__")

    home: Path = Field(default_factory=_home)
    timezone: ZoneInfo = Field(default_factory=tzlocal.get_localzone)
    registry_url: str = "https://clinicaltrials.gov/api/v2"
    store: StoreSettings = Field(default_factory=StoreSettings)
    broker: BrokerSettings = Field(default_factory=BrokerSettings)
    runs: RunSettings = Field(default_factory=RunSettings)
    scheduler: SchedulerSettings = Field(default_factory=SchedulerSettings)
    web: WebSettings = Field(default_factory=WebSettings)
    oidc: OidcSettings = Field(default_factory=OidcSettings)
    launch: LaunchSettings = Field(default_factory=LaunchSettings)
    mail: MailSettings = Field(default_factory=MailSettings)
    ehr: EhrSettings = Field(default_factory=EhrSettings)
    privacy: PrivacySettings = Field(default_factory=PrivacySettings)
    write: WriteSettings = Field(default_factory=WriteSettings)
    models: ModelSettings = Field(default_factory=ModelSettings)
    language_model: LanguageModelSettings = Field(default_factory=LanguageModelSettings)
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
    named = os.environ.get("TRIALSIEVE_SETTINGS")
    path = Path(named or _home() / "settings.toml")
    if not path.exists() and Path(f"{path}.txt").exists():
        raise InputError(f"The settings were saved as {path}.txt. Take .txt off the name.")
    _check_variables()
    try:
        return Settings(**(_read(path) if named or path.exists() else {}))
    except SettingsError as error:
        raise InputError(
            f"Bad settings ({error}). In a TRIALSIEVE_* variable, write a list or table as JSON."
        ) from None
    except ValidationError as error:
        problems = "; ".join(f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors())
        raise InputError(f"Bad settings ({problems}). Correct {path} or the TRIALSIEVE_* variable.") from None


def _read(path: Path) -> dict[str, Any]:
    try:
        if path.stat().st_size > _MOST_MEGABYTES * 10**6:
            raise InputError(f"The settings in {path} are over {_MOST_MEGABYTES} MB. Check that it is the right file.")
        text = path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise InputError(f"Cannot read the settings in {path}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise InputError(f"The settings in {path} are not in UTF-8. Save the file again with that encoding.") from None
    try:
        values = tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"Cannot read the settings in {path}: {error}. {_advice(text, error)}") from None
    except RecursionError:
        raise InputError(f"The settings in {path} are nested too deeply. Check that it is the right file.") from None
    for section, table in values.items():
        for name, value in table.items() if isinstance(table, dict) else [("", table)]:
            if isinstance(value, str) and re.search("[\b\t\n\f\r]", value):  # as "C:\temp\new.csv" does
                setting = f"{section}.{name}".rstrip(".")
                raise InputError(f"In {path}, {setting} holds a tab or a line break. {_BACKSLASHES}")
    return values


def _advice(text: str, error: tomllib.TOMLDecodeError) -> str:
    place = re.search(r"line (\d+)", str(error))
    line = text.split("\n")[int(place[1]) - 1] if place else text
    if re.search("[“”‘’]", line):
        return "Use straight quotes in place of curly ones."
    if "\xa0" in line:
        return "Type the spaces in that line again: one is non-breaking."
    return _BACKSLASHES if "\\" in line else 'Write each setting as TOML does: name = "text", or name = 1.5.'


def _check_variables() -> None:
    """With one underscore for two, TRIALSIEVE_STORE_URL would be ignored, and the results kept somewhere else."""
    for section, field in Settings.model_fields.items():
        kind: Any = field.annotation
        for name in getattr(kind, "model_fields", None) or getattr(kind, "__dataclass_fields__", ()):
            if (variable := f"TRIALSIEVE_{section}_{name}".upper()) in os.environ:
                meant = f"TRIALSIEVE_{section}__{name}".upper()
                raise InputError(f"{variable} is no setting. Write {meant}, with two underscores.")
