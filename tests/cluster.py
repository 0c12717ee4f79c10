"""A PostgreSQL server of the tests' own, in a temporary folder and on loopback."""

import itertools
import os
import pwd
import shutil
import signal
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import psycopg
from aiohttp.test_utils import unused_port

from chinwag.app.catalogue import TABLES
from chinwag.infra.store.postgresql import Postgresql

PASSWORD = "test-only-db-password"


def programs():
    """The folder of the server's programs, or None. Debian keeps them off PATH."""
    debians = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"), key=lambda path: float(path.parts[-3]))
    found = shutil.which("initdb") or (debians and debians[-1])
    return Path(found).resolve().parent if found else None


class Cluster:
    def __init__(self, folder):
        self._folder, self._numbers, self.port = folder, itertools.count(1), unused_port()
        # The server refuses to run as root.
        nobody = pwd.getpwnam("nobody")
        self._as = {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []} if os.getuid() == 0 else {}
        if self._as:
            os.chown(folder, nobody.pw_uid, nobody.pw_gid)

    @classmethod
    @contextmanager
    def running(cls):
        # Not pytest's folder, which no other user can enter.
        with tempfile.TemporaryDirectory(prefix="chinwag-postgresql-") as folder:
            cluster = cls(Path(folder))
            cluster._create()
            cluster.start()
            try:
                cluster.run(cluster.url("postgres"), "CREATE DATABASE migrated")
                database = Postgresql(cluster.url("migrated"))
                database.open(TABLES)
                database.close()
                yield cluster
            finally:
                cluster.stop(signal.SIGQUIT)  # With no checkpoint.

    def url(self, name):
        return f"postgresql://chinwag:{PASSWORD}@127.0.0.1:{self.port}/{name}"

    def database(self, options=""):
        """The address of a new one, with no tables."""
        name = f"test{next(self._numbers)}"
        self.run(self.url("postgres"), f"CREATE DATABASE {name} TEMPLATE template0 {options}")
        return self.url(name)

    def emptied(self):
        """The address of one with tables and no rows. It is the same each time, which is far quicker."""
        restart = "SELECT setval(oid, 1, false) FROM pg_class WHERE relkind = 'S'"
        self.run(url := self.url("migrated"), "".join(f"DELETE FROM {table.name};" for table in TABLES) + restart)
        return url

    @staticmethod
    def run(url, statement, *values):
        with psycopg.connect(url, autocommit=True) as connection:
            cursor = connection.execute(statement, values or None)
            return cursor.fetchall() if cursor.description else None

    def start(self):
        settings = f"port={self.port} listen_addresses=127.0.0.1 unix_socket_directories= fsync=off shared_buffers=16MB"
        command = [programs() / "postgres", "-D", "data", *(f"--{setting}" for setting in settings.split())]
        with (self._folder / "log").open("a") as log:
            self._server = subprocess.Popen(command, cwd=self._folder, stdout=log, stderr=log, **self._as)
        while True:
            try:
                return self.run(self.url("postgres"), "SELECT 1")
            except psycopg.OperationalError:
                assert self._server.poll() is None, (self._folder / "log").read_text()
                time.sleep(0.02)

    def stop(self, how=signal.SIGINT):
        self._server.send_signal(how)
        self._server.wait(60)

    def _create(self):
        (self._folder / "password").write_text(PASSWORD)
        (self._folder / "password").chmod(0o644)
        options = "-D data -U chinwag --pwfile password -A md5 -E UTF8 --no-locale --no-sync"
        command = [programs() / "initdb", *options.split()]
        subprocess.run(command, cwd=self._folder, stdout=subprocess.DEVNULL, check=True, **self._as)
