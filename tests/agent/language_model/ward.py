"""Three hypertensive patients, and a study with a criterion that only their notes' sense can answer."""

import base64

from agent.language_model.approval import record_check
from model.learned.language_model.task import Use
from tests.agent.hospital import hypertensive, make_study
from tests.chat_server import verdict

ODD = "Depends on others to get about"
STUDY = make_study(ODD)
NOTES = {
    "ann": "Blood pressure is fair. Her son pushes her everywhere in a chair since the zqfall.",
    "bea": "Blood pressure is fair. She hikes alone every weekend.",
    "cal": "Blood pressure is fair. Nothing else was discussed.",
}


def note(id, text):
    attachment = {"contentType": "text/plain", "data": base64.b64encode(text.encode()).decode()}
    about = {"subject": {"reference": f"Patient/{id}"}, "date": "2025-07-01T10:00:00Z", "status": "current"}
    return {"resourceType": "DocumentReference", "id": f"{id}-n", "content": [{"attachment": attachment}], **about}


WARD = [resource for id, text in NOTES.items() for resource in (*hypertensive(id), note(id, text))]


def sensible(asked):
    for number, text in asked.passages().items():
        if "chair" in text:
            return verdict("met", number, reason="A relative wheels her, zqreason.")
        if "hikes" in text:
            return verdict("not_met", number)
    return None


def approve(site, *uses):
    record_check(site.store, site.settings.language_model, serves="mock-1", uses=uses or list(Use))
