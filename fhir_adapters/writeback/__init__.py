"""Screenings as ResearchStudy, ResearchSubject and List resources."""
