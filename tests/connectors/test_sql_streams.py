"""SQL projects on real Kafka, Mosquitto and PostgreSQL."""

import os
import random
import signal
import socket
import subprocess
import tempfile
import threading
import time
from collections import Counter

from confluent_kafka import TopicPartition
from confluent_kafka.admin import AdminClient
from support import (
    BROKER,
    LOGIN,
    URL,
    Project,
    committed,
    database,
    fresh_name,
    produce,
    topic,
)


def kafka(name, more=""):
    return f"read_kafka(bootstrapServers => '{BROKER}', subscribe => '{name}', startingOffsets => 'earliest'{more})"


class Streams(Project):
    def test_a_million_events_through_kills_and_a_restart_of_the_broker(self):
        name, events, wanted = topic(3), 1_000_000, Counter()

        def send():
            dice = random.Random(1)

            def event(number):
                # The partitions take turns, and times run up to 5 seconds backwards.
                second, key, amount = (
                    number // 100 - dice.randrange(5) + 10,
                    dice.randrange(5),
                    dice.randrange(100),
                )
                wanted[second // 60 * 60, key] += amount
                return number % 3, f'{{"at":{second},"key":{key},"amount":{amount}}}'

            for start in range(0, events, 50_000):
                produce(name, map(event, range(start, start + 50_000)))
                time.sleep(0.7)
            produce(name, ['{"at":9000000,"key":0,"amount":0}'])

        # A chunk's partitions arrive at different moments, which the delay must cover.
        self.sql_project(f"""
            CREATE TEMPORARY VIEW events AS SELECT timestamp_seconds(e.at) AS at, e.key, e.amount FROM (
              SELECT from_json(CAST(value AS STRING), 'at BIGINT, key INT, amount INT') AS e
              FROM STREAM {kafka(name, ", maxOffsetsPerTrigger => 10000")});
            CREATE STREAMING TABLE totals AS
              SELECT unix_seconds(window.start) AS start, key, sum(amount) AS amount
              FROM STREAM events WATERMARK at DELAY OF INTERVAL 10 MINUTES
              GROUP BY window(at, '1 minute'), key""")
        sender = threading.Thread(target=send)
        sender.start()
        self.kill_often(29, "run", ".", "--continuous")
        sender.join()
        survivor = self.start("run", ".", "--continuous")
        os.kill(int(os.environ["SERVICES_PID"]), signal.SIGUSR1)
        time.sleep(1)
        produce(name, ['{"at":9000001,"key":0,"amount":0}'])
        expected = [f"{start},{key},{amount}" for (start, key), amount in sorted(wanted.items())]
        self.until(lambda: self.rows("SELECT * FROM totals ORDER BY 1, 2"), expected, 300)
        self.assertIsNone(survivor.poll())
        survivor.kill()
        survivor.wait()
        self.penstock("run", ".")
        self.assertEqual(self.rows("SELECT * FROM totals ORDER BY 1, 2"), expected)

    def test_a_copy_of_a_live_table_through_kills(self):
        name, db, is_done = fresh_name(), self.enterContext(database()), threading.Event()
        db.execute(
            f"CREATE TABLE {name} (id int PRIMARY KEY, price numeric(12, 2), note text, ok bool, day date)"
        )
        db.execute(
            f"INSERT INTO {name} SELECT n, n / 7.0, 'n' || n, n % 2 = 0, date '2026-01-01' + n % 9 FROM generate_series(1, 20000) n"
        )

        def change(seed):
            dice = random.Random(seed)
            with database() as own:
                while not is_done.wait(0.004):
                    key = dice.randrange(12000) * 2 + seed
                    own.execute(
                        dice.choice(
                            [
                                f"INSERT INTO {name} VALUES ({key}, 1.5, NULL, true, NULL) ON CONFLICT DO NOTHING",
                                f"UPDATE {name} SET price = price + 1 WHERE id IN ({key}, {key + 2}, {key + 4})",
                                f"UPDATE {name} SET id = -id WHERE id = {key} AND NOT EXISTS (SELECT FROM {name} WHERE id = {-key})",
                                f"DELETE FROM {name} WHERE id = {key}",
                            ]
                        )
                    )

        self.sql_project(f"""
            CREATE STREAMING TABLE copy;
            CREATE FLOW follow AS AUTO CDC INTO copy
              FROM STREAM read_postgres_changes({LOGIN}, table => '{name}', maxOffsetsPerTrigger => 3000)
              KEYS (id) APPLY AS DELETE WHEN _operation = 'delete' SEQUENCE BY _sequence
              COLUMNS * EXCEPT (_operation, _sequence)""")
        writers = [threading.Thread(target=change, args=[seed]) for seed in (0, 1)]
        self.addCleanup(is_done.set)
        for writer in writers:
            writer.start()
        self.kill_often(30, "run", ".", "--continuous")
        process = self.start("run", ".", "--continuous")
        time.sleep(2)
        db.execute(
            "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE query ~ 'pg_current_wal|pg_replication_slot|peek' AND pid <> pg_backend_pid()"
        )
        time.sleep(1)
        is_done.set()
        for writer in writers:
            writer.join()
        line = "concat_ws('|', id, price, note, CAST(ok AS {}), day)"
        expected = [
            row[0] for row in db.execute(f"SELECT {line.format('text')} FROM {name} ORDER BY id")
        ]
        self.until(
            lambda: self.rows(f"SELECT {line.format('STRING')} FROM copy ORDER BY id"), expected
        )
        self.assertIsNone(process.poll())

    def test_each_change_comes_once_and_the_slot_follows_the_commit(self):
        name, db = fresh_name(), self.enterContext(database())
        db.execute(
            f"CREATE TABLE {name} (id int PRIMARY KEY, note text); INSERT INTO {name} VALUES (1, 'a')"
        )
        self.sql_project(f"""CREATE STREAMING TABLE changes (CONSTRAINT fine EXPECT (note IS DISTINCT FROM 'bad') ON VIOLATION FAIL UPDATE)
            AS SELECT * FROM STREAM read_postgres_changes({LOGIN}, table => '{name}', slot => '{name}')""")
        self.penstock("run", ".")
        db.execute(f"UPDATE {name} SET note = 'b'")
        db.execute(f"DELETE FROM {name}")
        self.penstock("run", ".")
        self.assertEqual(
            self.rows("SELECT id, note, _operation FROM changes ORDER BY _sequence"),
            ["1,a,snapshot", "1,b,update", "1,,delete"],
        )
        db.execute(f"INSERT INTO {name} VALUES (2, 'bad')")
        for _ in range(2):
            self.assertIn("fine", self.penstock("run", ".", status=1).stderr)
        db.execute(f"SELECT pg_drop_replication_slot('{name}')")
        self.assertIn("is gone", self.penstock("run", ".", status=1).stderr)

    def test_only_the_named_table_is_followed_also_when_it_gains_a_column(self):
        name, db = fresh_name(), self.enterContext(database())
        db.execute(f"""CREATE TABLE {name} (id int PRIMARY KEY); CREATE TABLE {name}2 (LIKE {name});
            INSERT INTO {name} VALUES (1); INSERT INTO {name}2 VALUES (7); CREATE PUBLICATION {name} FOR TABLE {name}, {name}2""")
        self.sql_project(
            f"CREATE STREAMING TABLE t AS SELECT id, _operation FROM STREAM read_postgres_changes({LOGIN}, table => '{name}', publication => '{name}')"
        )
        self.start("run", ".", "--continuous")
        self.until(lambda: "waiting for new rows" in self.logged(), True)
        self.until(lambda: self.rows("SELECT * FROM t"), ["1,snapshot"])
        db.execute(
            f"ALTER TABLE {name} ADD note text; INSERT INTO {name}2 VALUES (8); INSERT INTO {name} VALUES (2)"
        )
        self.until(lambda: self.rows("SELECT * FROM t ORDER BY id"), ["1,snapshot", "2,insert"])

    def test_a_topic_keeps_its_offsets_when_another_joins_it(self):
        one, other = topic(), topic()
        produce(one, "a")
        produce(other, "b")
        for names in [one, f"{one},{other}"]:
            self.sql_project(
                f"CREATE STREAMING TABLE t AS SELECT CAST(value AS STRING) AS v FROM STREAM {kafka(names)}"
            )
            self.penstock("run", ".")
        self.assertEqual(self.rows("SELECT v FROM t ORDER BY v"), ["a", "b"])

    def test_sinks_take_each_row_once_through_kills(self):
        source, target, table, db = topic(), topic(), fresh_name(), self.enterContext(database())
        db.execute(f"CREATE TABLE {table} (n bigint)")
        produce(source, map(str, range(6000)))
        self.sql_project(f"""
            CREATE TEMPORARY VIEW numbers AS SELECT CAST(value AS STRING) AS value FROM STREAM {kafka(source, ", maxOffsetsPerTrigger => 100")};
            CREATE SINK onward USING kafka OPTIONS (bootstrapServers '{BROKER}', topic '{target}');
            CREATE SINK stored USING jdbc OPTIONS (url '{URL}', user 'hop_user', password 'hop_password', dbtable '{table}');
            CREATE FLOW one AS INSERT INTO onward BY NAME SELECT value FROM STREAM numbers;
            CREATE FLOW two AS INSERT INTO stored BY NAME SELECT CAST(value AS BIGINT) AS n FROM STREAM numbers""")
        self.kill_often(10, "run", ".", "--continuous")
        self.penstock("run", ".")
        self.assertEqual(sorted(map(int, committed(target))), list(range(6000)))
        self.assertEqual(
            db.execute(f"SELECT count(*), count(DISTINCT n) FROM {table}").fetchone(), (6000, 6000)
        )

    def test_small_files_are_compacted(self):
        name = topic()
        produce(name, map(str, range(60)))
        self.sql_project(
            f"CREATE STREAMING TABLE t AS SELECT offset FROM STREAM {kafka(name, ', maxOffsetsPerTrigger => 1')}"
        )
        self.start("run", ".", "--continuous")
        self.until(lambda: "waiting for new rows" in self.logged(), True)
        self.until(lambda: self.rows("SELECT count(*), sum(offset) FROM t"), ["60,1770"])
        self.assertLess(int(self.rows("DESCRIBE DETAIL t")[0].split(",")[8]), 20)

    def test_messages_lost_to_retention_are_an_error(self):
        name, admin = topic(), AdminClient({"bootstrap.servers": BROKER})
        produce(name, "ab")
        self.sql_project(f"CREATE STREAMING TABLE t AS SELECT value FROM STREAM {kafka(name)}")
        self.penstock("run", ".")
        produce(name, "cde")
        for future in admin.delete_records([TopicPartition(name, 0, 4)]).values():
            future.result()
        self.assertIn("from offset 2 to 4 were deleted", self.penstock("run", ".", status=1).stderr)

    def test_a_topic_is_read_with_tls_and_sasl(self):
        name = topic()
        produce(name, "ab")

        def query(password):
            return f"""SELECT CAST(value AS STRING), offset FROM read_kafka(subscribe => '{name}',
                bootstrapServers => '127.0.0.1:{os.environ["KAFKA_SECURE_PORT"]}',
                `kafka.security.protocol` => 'SASL_SSL', `kafka.sasl.mechanism` => 'PLAIN',
                `kafka.ssl.truststore.location` => '{os.environ["SERVICES_CA"]}',
                `kafka.sasl.jaas.config` => 'PlainLoginModule required username="hop_user" password="{password}";')"""

        self.assertEqual(self.rows(query("hop_password")), ["a,0", "b,1"])
        self.assertIn(
            "uthentication", self.penstock("sql", query("hop_password2"), status=1).stderr
        )

    def test_mqtt_at_each_quality(self):
        url, name = f"tcp://127.0.0.1:{os.environ['MQTT_PORT']}", fresh_name()
        self.write("in/first.csv", "n\n")
        self.sql_project(
            "".join(
                f"""
            CREATE STREAMING TABLE heard{qos} AS SELECT CAST(value AS STRING) AS n FROM STREAM read_mqtt(url => '{url}', topic => '{name}/{qos}/#', qos => {qos});
            CREATE SINK say{qos} USING mqtt OPTIONS (url '{url}', topic '{name}/{qos}/x', qos '{qos}');
            CREATE FLOW flow{qos} AS INSERT INTO say{qos} BY NAME SELECT n AS value FROM STREAM read_files('in', schema => 'n STRING');"""
                for qos in range(3)
            )
        )
        self.start("run", ".", "--continuous")
        self.until(lambda: "waiting for new rows" in self.logged(), True)
        self.write("new.csv", "n\n" + "".join(f"{n}\n" for n in range(300)))
        (self.home / "new.csv").rename(self.home / "in/new.csv")
        for qos in range(3):
            self.until(
                lambda qos=qos: self.rows(f"SELECT count(*), count(DISTINCT n) FROM heard{qos}"),
                ["300,300"],
                30,
            )

    def test_a_deployed_stream_publishes_each_row_once_after_a_server_was_away(self):
        name = topic()
        produce(name, ["a", "b"])
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        self.sql_project(f"""
            CREATE STREAMING TABLE kept AS SELECT CAST(value AS STRING) AS n FROM STREAM {kafka(name)};
            CREATE STREAMING TABLE later AS SELECT value FROM STREAM read_mqtt(url => 'tcp://127.0.0.1:{port}', topic => 'any');""")
        data = self.environment["PENSTOCK_DATA"] = self.enterContext(tempfile.TemporaryDirectory())
        self.start("serve", "--port", "0")
        self.until(lambda: "serving until" in self.logged(), True)
        self.penstock("deploy", ".", "--name", "both", "--schedule", "stream", "--wait")

        def job_log():
            return self.penstock("job", "logs", "both").stdout

        self.until(lambda: job_log().count("trying again") >= 2, True, 90)
        self.assertNotIn("published version", job_log())
        away_until = time.time()
        # Without a configuration, it listens on loopback only.
        broker = subprocess.Popen(["mosquitto", "-p", str(port)], stderr=subprocess.DEVNULL)
        self.enterContext(broker)
        self.addCleanup(broker.terminate)
        self.until(lambda: "published version" in job_log(), True, 90)
        kept = f"delta.`{data}/catalogs/both/kept`"
        self.assertEqual(self.rows(f"SELECT n FROM {kept} ORDER BY n"), ["a", "b"])
        written = os.path.getmtime(f"{data}/catalogs/both/kept/_delta_log/{0:020}.json")
        self.assertGreater(written, away_until, "what earlier attempts wrote was not taken back")
