"""Downloading a note's content."""

import base64
from collections.abc import Collection

from fhir_adapters.attachments.text import attachment_text, is_readable
from fhir_adapters.resources.documents import Attachment, renditions
from fhir_adapters.resources.paths import text
from fhir_adapters.resources.problems import Unreadable
from fhir_adapters.resources.references import Json, binary_id, target
from fhir_adapters.server.addresses import origin, path_of
from fhir_adapters.server.client import FhirClient
from fhir_adapters.server.errors import ServerFailed, UntrustedLink, UnusableReply
from fhir_adapters.server.reply import FHIR_JSON, Reply
from fhir_adapters.server.search import Found


def download_note(
    client: FhirClient, document: Json, *, held: dict[str, Json], open_hosts: Collection[str] = ()
) -> Found:
    """The Binaries of a document's renditions, best first, as far as the first that has text.

    A note left with none becomes a gap when the chart is built, so only notices are added here.
    """
    found, failure = Found(), None
    choices = [each for each in renditions(document) if is_readable(each.content_type)]
    for attachment in choices:
        binary = {"data": attachment.data} if attachment.data else held.get(f"Binary/{binary_id(attachment.url)}")
        try:
            if not binary and (binary := _download(client, attachment, open_hosts)):
                found += Found(included=(binary,))
        except (UntrustedLink, UnusableReply) as error:
            found += Found(notices=(str(error),))
        except ServerFailed as error:
            failure = error
        # The last choice is not tried out, as there is nothing to choose instead.
        if binary and (attachment is choices[-1] or _has_text(binary, attachment)):
            return found
    if failure:
        raise failure
    return found


def _download(client: FhirClient, attachment: Attachment, open_hosts: Collection[str]) -> Json | None:
    url, resource_id = attachment.url, binary_id(attachment.url)
    is_binary = target(url, "Binary").startswith("Binary/")
    if is_binary and not origin(url):
        url = path_of("Binary", resource_id)
    # The resource comes first where there is one, because it carries the security labels.
    raw = attachment.content_type if attachment.content_type.isascii() and attachment.content_type else "*/*"
    get = client.get_openly if origin(url) in open_hosts else client.get
    for accept in (FHIR_JSON, raw) if is_binary else (raw,):
        reply = get(url, headers={"Accept": accept})
        if reply.status != 406:
            break
    binary = _as_binary(reply, attachment) if reply.ok else None
    return binary | {"id": resource_id} if binary else None


def _as_binary(reply: Reply, attachment: Attachment) -> Json | None:
    if kind := reply.resource.get("resourceType"):
        return reply.resource if kind == "Binary" else None
    sent = reply.headers.get("Content-Type", "")
    if "html" in sent and attachment.content_type and "html" not in attachment.content_type.lower():
        return None  # a sign-in or error page
    content_type = sent if sent and is_readable(sent) else attachment.content_type
    return {"resourceType": "Binary", "contentType": content_type, "data": base64.b64encode(reply.content).decode()}


def _has_text(binary: Json, attachment: Attachment) -> bool:
    try:
        attachment_text(base64.b64decode(text(binary, "data")), text(binary, "contentType") or attachment.content_type)
    except (Unreadable, ValueError):
        return False
    return True
