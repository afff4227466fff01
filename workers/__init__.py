"""The Celery app, as in `celery -A workers worker -Q screen`."""

from workers.tasks import app

__all__ = ["app"]
