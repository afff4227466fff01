"""The queues, and how Celery must be set for a job never to be lost. Tasks are sent by name."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple
from urllib.parse import urlsplit

from celery import Celery
from kombu import Exchange, Queue
from kombu.exceptions import KombuError

from agent.settings import Settings
from model.errors import InputError, TrialsieveError

QUEUES = ("fetch", "screen", "publish")
ALL_QUEUES = (*QUEUES, "read")  # the last needs a worker only where a language model reads charts
TIME_LIMIT = 20 * 60  # under the broker's consumer_timeout of 30 minutes
REPLY_SECONDS = 15  # a broker that is short of disk or memory takes a message and never answers
_HOPS = (1, 10, 100)  # seconds
_CLASSIC = {"x-queue-type": "classic"}  # Celery cannot read a queue that the vhost's default has made a quorum one


class BrokerUnavailableError(TrialsieveError):
    """Jobs stay in the store, and are sent when it is back."""


class QueueState(NamedTuple):
    name: str
    waiting: int  # messages that no worker has taken
    workers: int


def task_name(queue: str) -> str:
    return f"trialsieve.{queue}"


def make_celery(settings: Settings) -> Celery:
    if settings.broker.url is None:
        raise InputError("Workers need a broker. Set broker.url, such as amqp://user:password@host/vhost.")
    url = urlsplit(address := settings.broker.url.get_secret_value())
    app = Celery("trialsieve", broker=address, set_as_current=False)
    app.conf.update(
        task_queues=[Queue(name, Exchange(name), routing_key=name, queue_arguments=_CLASSIC) for name in ALL_QUEUES],
        task_default_queue=QUEUES[0],
        broker_transport_options={"confirm_publish": True, "read_timeout": REPLY_SECONDS, **settings.broker.options},
        broker_use_ssl=url.scheme == "amqps" and {"server_hostname": url.hostname},  # or any certificate's name passes
        broker_connection_max_retries=None,
        broker_channel_error_retry=True,
        task_acks_late=True,
        task_reject_on_worker_lost=True,  # it cannot loop: the store counts each job's attempts
        task_acks_on_timeout=False,
        task_ignore_result=True,
        task_time_limit=TIME_LIMIT,
        worker_prefetch_multiplier=1,
        worker_concurrency=1,
        worker_cancel_long_running_tasks_on_connection_loss=False,  # a job's lease keeps its redelivery waiting
        worker_enable_remote_control=False,
        worker_proc_alive_timeout=60,
    )
    return app


def _waiting_room(queue: str, delay: float) -> Queue:
    """A queue that nobody reads, whose messages expire into `queue`.

    Celery's own countdown waits inside a worker. On RabbitMQ 4, that worker would take no other job meanwhile.
    """
    seconds = max(hop for hop in _HOPS if hop <= max(delay, 1))
    name, onward = f"{queue}.wait.{seconds}", {"x-dead-letter-exchange": queue, "x-dead-letter-routing-key": queue}
    return Queue(name, Exchange(name), routing_key=name, message_ttl=seconds, queue_arguments=_CLASSIC | onward)


class Broker:
    def __init__(self, settings: Settings) -> None:
        self._app = make_celery(settings)
        self._in_use = ALL_QUEUES if settings.language_model.reads_charts else QUEUES

    def send(self, queue: str, job_id: str, *, delay: float = 0) -> None:
        """With a delay, the message may arrive early. The worker then sends it on, for the rest of the wait."""
        target = self._app.amqp.queues[queue]
        first = _waiting_room(queue, delay) if delay > 0 else target
        with self._explained():
            self._app.send_task(task_name(queue), (job_id,), queue=first, declare=[target, first])

    def queues(self) -> list[QueueState]:
        with self._explained(), self._app.connection_for_write() as connection:
            channel = connection.ensure_connection(max_retries=0).channel()
            return [QueueState(*self._app.amqp.queues[name](channel).queue_declare()) for name in self._in_use]

    def close(self) -> None:
        self._app.close()

    @contextmanager
    def _explained(self) -> Iterator[None]:
        transport = self._app.connection_for_write()
        try:
            yield
        except (KombuError, OSError, *transport.connection_errors, *transport.channel_errors) as error:
            raise BrokerUnavailableError(
                f"Cannot use the broker at {transport.as_uri()}: {str(error) or 'no answer'}. "
                "Check broker.url, and that the broker is up and not short of disk or memory."
            ) from None
