"""How to reach a patient, and who looks after them. It is shown to staff and counted in reports, and never screened."""

from dataclasses import dataclass
from datetime import date, datetime


@dataclass(frozen=True, slots=True)
class Booking:
    day: date
    start: datetime | None = None
    place: str = ""
    clinician: str = ""


@dataclass(frozen=True, slots=True)
class Care:
    phone: str = ""
    language: str = ""
    needs_interpreter: bool = False
    race: str = ""
    ethnicity: str = ""
    clinician: str = ""  # of the present stay, or else of the latest visit that names one
    clinic: str = ""  # of that stay or visit
    general_practitioner: str = ""
    admitted_at: datetime | None = None  # only while the patient is in hospital
    bookings: tuple[Booking, ...] = ()  # in order

    def next_booking(self, today: date) -> Booking | None:
        return next((booking for booking in self.bookings if booking.day >= today), None)
