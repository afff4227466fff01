"""A database and a virtual host of the tests' own, on the machine's PostgreSQL and RabbitMQ.

TEST_POSTGRES_URL names another PostgreSQL on which databases may be made, and TEST_BROKER_URL a vhost to use as it is.
"""

import os
import shutil
import subprocess
import uuid
from contextlib import contextmanager

import psycopg
import pytest


@contextmanager
def postgres_database():
    server = os.environ.get("TEST_POSTGRES_URL", "postgresql://postgres@127.0.0.1:5432/postgres")
    name = f"trialsieve_test_{uuid.uuid4().hex}"
    try:
        connection = psycopg.connect(server, autocommit=True, connect_timeout=30)
    except psycopg.OperationalError:
        pytest.skip("there is no PostgreSQL on 127.0.0.1:5432, or at TEST_POSTGRES_URL")
    with connection:
        connection.execute(f"CREATE DATABASE {name} TEMPLATE template0 ENCODING 'UTF8'")
        connection.execute(f"ALTER DATABASE {name} SET synchronous_commit = off")
        try:
            yield f"{server.rpartition('/')[0]}/{name}"
        finally:
            connection.execute(f"DROP DATABASE {name} WITH (FORCE)")


@contextmanager
def rabbitmq_vhost():
    if url := os.environ.get("TEST_BROKER_URL"):
        yield url
        return
    name = f"trialsieve_test_{uuid.uuid4().hex}"
    if not shutil.which("rabbitmqctl") or _rabbitmqctl("add_vhost", name).returncode:
        pytest.skip("rabbitmqctl cannot make a vhost here, and TEST_BROKER_URL is not set")
    try:
        _rabbitmqctl("set_permissions", "--vhost", name, "guest", ".*", ".*", ".*").check_returncode()
        yield f"amqp://guest:guest@127.0.0.1:5672/{name}"
    finally:
        _rabbitmqctl("delete_vhost", name)


def _rabbitmqctl(*arguments):
    return subprocess.run(["rabbitmqctl", *arguments], capture_output=True)
