"""Any server that speaks OpenAI's chat completions, such as vLLM, llama.cpp or Ollama."""

import msgspec
import requests

from agent.language_model.settings import LanguageModelSettings
from fhir_adapters.server.deadline import DeadlineAdapter
from model.learned.language_model.task import ModelUnavailable, Prompt, UnusableReply

_CONNECT_SECONDS = 10
_LARGEST_REPLY = 2**18  # bytes
_MOST_CHARACTERS_A_TOKEN = 8  # English has about four
_OF_THIS_PROMPT = (400, 413, 422)
_ADVICE = {401: "api_key", 403: "api_key", 404: "url and language_model.name"}


class _Message(msgspec.Struct):
    content: str | None = None


class _Choice(msgspec.Struct):
    message: _Message
    finish_reason: str | None = None


class _Usage(msgspec.Struct):
    prompt_tokens: int = 0


class _Completion(msgspec.Struct):
    choices: list[_Choice]
    model: str = ""
    usage: _Usage | None = None


class ChatServer:
    """A `Provider`. Its errors never repeat what the server said, since servers quote the prompt."""

    def __init__(self, settings: LanguageModelSettings, *, serves: str | None = None) -> None:
        """`serves` is what the server called its model when it was checked. With None, the first reply says."""
        self._settings, self.serves = settings, serves
        self._session = requests.Session()
        self._session.trust_env = False  # no proxy is to see a chart, and no .netrc is to replace the key
        self._session.verify = str(settings.ca_bundle) if settings.ca_bundle else True
        if settings.api_key:
            self._session.headers["Authorization"] = f"Bearer {settings.api_key.get_secret_value()}"
        for scheme in ("http://", "https://"):
            self._session.mount(scheme, DeadlineAdapter())

    def close(self) -> None:
        self._session.close()

    def ask(self, prompt: Prompt) -> str:
        try:
            completion = msgspec.json.decode(self._post(prompt), type=_Completion)
        except (msgspec.DecodeError, RecursionError):
            raise UnusableReply("the reply is no chat completion") from None
        if self.serves not in (None, completion.model):
            raise self._unavailable("serves another model than the one that was checked. Check it again")
        self.serves = completion.model
        if not completion.choices or completion.choices[0].finish_reason == "length":
            raise UnusableReply("the reply was cut short")
        if completion.usage and 0 < completion.usage.prompt_tokens < prompt.length / _MOST_CHARACTERS_A_TOKEN:
            raise UnusableReply("the server read only part of the prompt")
        return completion.choices[0].message.content or ""

    def _post(self, prompt: Prompt) -> bytes:
        settings, task = self._settings, prompt.task
        body = {
            "model": settings.name,
            "messages": [{"role": "system", "content": task.instructions}, {"role": "user", "content": prompt.text}],
            "response_format": {
                "type": "json_schema",
                "json_schema": {"name": task.name, "schema": task.schema, "strict": True},
            },
            "temperature": 0,
            "seed": 0,
            "max_tokens": settings.max_tokens,
        }
        url, timeout = f"{settings.url}/chat/completions", settings.timeout_seconds
        try:
            with self._session.post(
                url, json=body, timeout=(min(_CONNECT_SECONDS, timeout), timeout), allow_redirects=False, stream=True
            ) as response:
                return self._content(response)
        except requests.exceptions.SSLError:
            raise self._unavailable("cannot be trusted. If a private CA signed it, set ca_bundle") from None
        except requests.RequestException:
            raise self._unavailable("did not answer, or not in time. Check that it is up") from None
        except OSError:
            raise self._unavailable("was not asked, since its ca_bundle cannot be read") from None

    def _content(self, response: requests.Response) -> bytes:
        if (status := response.status_code) in _OF_THIS_PROMPT:
            raise UnusableReply(f"the server refused the prompt with status {status}")
        if status != 200:
            advice = f"language_model.{_ADVICE[status]}" if status in _ADVICE else "its log"
            raise self._unavailable(f"answered with status {status}. Check {advice}")
        content = b""
        for piece in response.iter_content(2**16):
            if len(content := content + piece) > _LARGEST_REPLY:
                raise UnusableReply("the reply is too long")
        return content

    def _unavailable(self, problem: str) -> ModelUnavailable:
        return ModelUnavailable(f"The language model's server at {self._settings.url} {problem}.")
