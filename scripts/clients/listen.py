"""A job runner on psycopg's LISTEN: note each job that it is told of."""

import sys

import psycopg


def main(conninfo: str) -> None:
    with (
        psycopg.connect(conninfo, autocommit=True) as listener,
        psycopg.connect(conninfo, autocommit=True) as writer,
    ):
        writer.execute("SET synchronous_commit = off")
        listener.execute("LISTEN jobs")
        for notification in listener.notifies():
            writer.execute("INSERT INTO done VALUES (%s)", [notification.payload])


main(sys.argv[1])
