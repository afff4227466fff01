"""The encoders of one process, so that weights which two models share are loaded once."""

from model.errors import InputError
from model.learned.encoder.encoder import Encoder
from model.learned.encoder.files import find_encoder
from model.learned.profiles import ModelSettings


class Encoders:
    def __init__(self, settings: ModelSettings) -> None:
        self._settings = settings
        self._by_fingerprint: dict[str, Encoder] = {}

    def named(self, name: str) -> Encoder:
        files = find_encoder(name, self._settings.folder)
        return self._by_fingerprint.setdefault(files.fingerprint, Encoder(files, self._settings))

    def trained_with(self, name: str, fingerprint: str, *, needed_by: str) -> Encoder:
        """Exactly the weights that something was trained on: on any others its output would be noise."""
        encoder = self._by_fingerprint.get(fingerprint) or self.named(name)
        if encoder.files.fingerprint != fingerprint:
            raise InputError(
                f"{needed_by} was trained on the encoder {name} with weights {fingerprint}, but the one found has "
                f"weights {encoder.files.fingerprint}. Restore that encoder, or train again on this one."
            )
        return encoder

    def forget(self) -> None:
        for encoder in self._by_fingerprint.values():
            encoder.forget()
