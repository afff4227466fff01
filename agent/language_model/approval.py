"""A model is used only for what it has passed the check for. This is the only way to a server, besides the check."""

from collections.abc import Sequence
from dataclasses import dataclass

from agent import clock
from agent.language_model.server import ChatServer
from agent.language_model.settings import LanguageModelSettings
from agent.store.blobs import digest
from agent.store.database import Store
from agent.store.tables.shared import LanguageModelCheckRow
from model.errors import InputError
from model.learned.language_model.task import Use, load_task


@dataclass(frozen=True, slots=True)
class Approved:
    settings: LanguageModelSettings
    serves: str  # the server's own name for the model, which may differ from the one that it is asked for by

    @property
    def identity(self) -> str:
        """Stored answers hold for as long as this does."""
        return digest((_key(self.settings), self.serves))

    def connect(self) -> ChatServer:
        return ChatServer(self.settings, serves=self.serves)


def require_url(settings: LanguageModelSettings) -> None:
    if not settings.url:
        raise InputError("No language model is set. Set language_model.url and language_model.name.")


def record_check(store: Store, settings: LanguageModelSettings, *, serves: str, uses: Sequence[Use]) -> None:
    with store.writing() as session:
        session.merge(LanguageModelCheckRow(model=_key(settings), serves=serves, uses=" ".join(uses), at=clock.now()))


def approved(store: Store, settings: LanguageModelSettings, use: Use) -> Approved:
    """Raises an `InputError` that says why the model may not be used."""
    require_url(settings)
    with store.reading() as session:
        row = session.get(LanguageModelCheckRow, _key(settings))
    if row is None or use not in row.uses.split():
        problem = f"failed its check for {use}" if row else "has not been checked"
        raise InputError(
            f"The language model {settings.name} {problem}, so it is not used. Run `trialsieve language-model check`."
        )
    return Approved(settings, row.serves)


def _key(settings: LanguageModelSettings) -> str:
    """A new address, name or prompt needs a new check."""
    return digest((settings.url, settings.name, [load_task(name).digest for name in ("reading", "rules", "outline")]))
