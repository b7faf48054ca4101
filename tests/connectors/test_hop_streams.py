"""Hop pipelines on real Kafka, Mosquitto and PostgreSQL."""

import json
import os
import time
from collections import Counter

from support import (
    BROKER,
    PORT,
    Project,
    committed,
    database,
    fresh_name,
    produce,
    topic,
    xml,
)


def consume(name):
    earliest = {"config_option": {"parameter": "auto.offset.reset\n", "value": "earliest"}}
    return "BeamKafkaConsume", {
        "bootstrap_servers": BROKER,
        "topics": name,
        "message_field": "message",
        "config_options": earliest,
    }


def parse(**kinds):
    fields = [
        {
            "name": name,
            "path": f"$.{name}",
            "type": kind,
            "format": "yyyy-MM-dd HH:mm:ss" if kind == "Date" else "",
        }
        for name, kind in kinds.items()
    ]
    return "JsonInput", {
        "IsInFields": "Y",
        "valueField": "message",
        "removeSourceField": "Y",
        "fields": {"field": fields},
    }


def event(second, key=0):
    return json.dumps({"at": time.strftime("%F %T", time.gmtime(second)), "key": key})


COUNT = (
    "MemoryGroupBy",
    {
        "group": {"field": [{"name": "start"}, {"name": "key"}]},
        "fields": {"field": {"aggregate": "n", "subject": "key", "type": "COUNT_ALL"}},
    },
)
TIMED = parse(at="Date", key="Integer"), ("BeamTimestamp", {"field_name": "at"})
FILES = "BeamOutput", {"output_location": "out", "file_prefix": "w", "windowed": "Y"}


def window(**more):
    return "BeamWindow", {
        "window_type": "Fixed",
        "duration": 60,
        "start_window_field": "start",
        **more,
    }


class Streams(Project):
    def test_windows_reach_every_sink_once_through_kills(self):
        source, target, table, db = topic(2), topic(), fresh_name(), self.enterContext(database())
        db.execute(
            f"CREATE TABLE {table} (start timestamp, key bigint, n bigint, PRIMARY KEY (start, key))"
        )
        self.pipeline(
            consume(source),
            *TIMED,
            window(),
            COUNT,
            ("DeltaOutput", {"table": "totals"}),
            ("TableOutput", {"connection": "db", "table": table, "commit": 100}),
            (
                "BeamKafkaProduce",
                {"bootstrap_servers": BROKER, "topic": target, "message_field": "n"},
            ),
            FILES,
        )
        wanted = Counter()
        for start in range(0, 2400, 200):
            events = [
                (second, self.random.randrange(3))
                for second in range(start, start + 200)
                for _ in range(5)
            ]
            wanted.update((second // 60, key) for second, key in events)
            produce(source, [(at % 2, event(*own)) for at, own in enumerate(events)])
            self.kill_often(1, "run", "main.hpl")
        produce(source, [event(99999)])
        self.start("run", "main.hpl")
        counts = [n for _, n in sorted(wanted.items())]
        self.until(
            lambda: [row[0] for row in db.execute(f"SELECT n FROM {table} ORDER BY start, key")],
            counts,
        )
        self.assertEqual(
            self.rows("SELECT n FROM totals ORDER BY start, key"), list(map(str, counts))
        )
        self.assertEqual(sorted(map(int, committed(target))), sorted(counts))
        self.assertEqual([int(line.split(",")[2]) for line in self.lines()], counts)

    def test_copies_of_an_output_write_once_though_their_connection_is_cut(self):
        source, table, db = topic(), fresh_name(), self.enterContext(database())
        db.execute(f"CREATE TABLE {table} (message text)")
        output = {"connection": "db", "table": table, "copies": 2, "specify_fields": "Y"}
        output["fields"] = {"field": {"column_name": "message", "stream_name": "message"}}
        self.pipeline(consume(source), ("TableOutput", output))
        produce(source, ["a", "b", "c"])
        waiting = "FROM pg_locks WHERE NOT granted"
        with database() as blocker, blocker.transaction():
            blocker.execute(f"LOCK {table} IN EXCLUSIVE MODE")
            self.start("run", "main.hpl")
            self.until(lambda: db.execute(f"SELECT count(*) {waiting}").fetchone(), (1,))
            db.execute(f"SELECT pg_terminate_backend(pid) {waiting}")
            self.until(lambda: "trying again" in self.logged(), True)
        produce(source, ["d"])
        self.until(lambda: sorted(row[0] for row in db.execute(f"TABLE {table}")), list("abcd"))

    def test_late_rows_make_a_pane_or_are_dropped(self):
        name = topic()
        self.pipeline(consume(name), *TIMED, window(allowed_lateness=100), COUNT, FILES)
        produce(name, [event(1), event(61), event(62), event(170)])
        self.start("run", "main.hpl")
        first = ["1970/01/01 00:00:00.000,0,1", "1970/01/01 00:01:00.000,0,2"]
        self.until(self.lines, first, 30)
        produce(name, [event(2), event(63)])
        self.until(self.lines, sorted([*first, "1970/01/01 00:01:00.000,0,1"]), 30)
        self.until(lambda: "1 rows came behind the watermark" in self.logged(), True, 30)

    def test_sliding_and_session_windows_of_rows_that_end(self):
        lines = [
            {"item": event(second, key)} for second, key in [(0, 1), (50, 1), (200, 1), (100, 2)]
        ]
        grid = (
            "DataGrid",
            {"fields": {"field": {"name": "message", "type": "String"}}, "data": {"line": lines}},
        )
        count = "SELECT unix_seconds(start), key, n FROM {} ORDER BY 1, 2".format
        self.pipeline(
            grid,
            *TIMED,
            window(window_type="Session"),
            COUNT,
            ("DeltaOutput", {"table": "sessions"}),
        )
        self.penstock("run", "main.hpl")
        self.assertEqual(self.rows(count("sessions")), ["0,1,2", "100,2,1", "200,1,1"])
        self.pipeline(
            grid,
            *TIMED,
            window(window_type="Sliding", duration=200, every=100),
            COUNT,
            ("DeltaOutput", {"table": "slides"}),
        )
        self.penstock("run", "main.hpl")
        self.assertEqual(
            self.rows(count("slides")),
            ["-100,1,2", "0,1,2", "0,2,1", "100,1,1", "100,2,1", "200,1,1"],
        )

    def test_generated_rows_fill_windows_by_the_clock(self):
        self.pipeline(
            ("RowGenerator", {"never_ending": "Y", "interval_in_ms": 10, "row_time_field": "now"}),
            window(duration=1),
            FILES,
        )
        self.penstock("check", "main.hpl")
        self.start("run", "main.hpl")
        self.until(lambda: len(list(self.home.glob("out/w*"))) >= 3, True, 30)
        self.assertEqual(len(set(self.lines())), len(self.lines()))

    def test_what_cannot_end_is_refused(self):
        for transform, cause in [
            (COUNT, "needs all rows"),
            (("TextFileOutput", {"file": {"name": "out"}}), "would replace"),
        ]:
            self.pipeline(consume("any"), transform)
            done = self.penstock("check", "main.hpl", status=2)
            self.assertRegex(done.stdout + done.stderr, f"'t1'.*{cause}")

    def test_a_message_that_is_no_text_is_named(self):
        name = topic()
        produce(name, [b"fine", b"\xff"])
        self.pipeline(consume(name), FILES)
        self.assertIn(
            f"topic {name}, partition 0, offset 1",
            self.penstock("run", "main.hpl", status=1).stderr,
        )

    def test_a_consumer_goes_on_after_what_its_group_has_read(self):
        name = topic()
        self.pipeline(
            ("Injector", {}),
            (
                "TextFileOutput",
                {
                    "file": {"name": "out/w", "append": "Y"},
                    "create_parent_folder": "Y",
                    "fields": {"field": {"name": "Message"}},
                },
            ),
            name="each.hpl",
        )
        earliest = {"option": {"property": "auto.offset.reset", "value": "earliest"}}
        settings = {
            "directBootstrapServers": BROKER,
            "topic": name,
            "consumerGroup": name,
            "pipelinePath": "each.hpl",
            "batchSize": 2,
            "stopWhenIdle": "Y",
            "maxIdleTimeMs": 2000,
            "options": earliest,
        }
        self.pipeline(("KafkaConsumer", settings))
        for messages in ["abc", "de"]:
            produce(name, messages)
            self.penstock("run", "main.hpl")
        self.assertEqual(self.lines(), list("abcde"))

    def test_changes_come_as_debezium_events(self):
        name, db = fresh_name(), self.enterContext(database())
        db.execute(
            f"CREATE TABLE {name} (id int PRIMARY KEY, day date); INSERT INTO {name} VALUES (1, '1970-01-03')"
        )
        properties = json.dumps(
            {
                "database.dbname": "hop_database",
                "topic.prefix": "p",
                "table.include.list": f"public.{name}",
            }
        )
        login = {
            "hostname": "127.0.0.1",
            "port": PORT,
            "username": "hop_user",
            "password": "hop_password",
        }
        self.pipeline(
            (
                "BeamDebeziumInput",
                {**login, "connector_properties": properties, "max_time_ms": 2000},
            ),
            ("DeltaOutput", {"table": "events"}),
        )
        self.penstock("run", "main.hpl")
        db.execute(f"DELETE FROM {name}")
        self.penstock("run", "main.hpl")
        parts = ", ".join(
            f"get_json_object(event, '$.{own}')"
            for own in ["metadata.table", "before.fields.id", "after.fields.day"]
        )
        self.assertEqual(
            self.rows(f"SELECT {parts} FROM events ORDER BY 2"), [f"{name},,2", f"{name},1,"]
        )

    def test_mqtt_keeps_messages_while_the_stream_is_away(self):
        mqtt = {
            "server_uri": f"tcp://127.0.0.1:{os.environ['MQTT_PORT']}",
            "topic": fresh_name(),
            "payload_field": "m",
        }
        self.pipeline(("BeamMqttInput", {**mqtt, "max_read_time": 1}), FILES)
        grid = (
            "DataGrid",
            {
                "fields": {"field": {"name": "m", "type": "String"}},
                "data": {"line": [{"item": "a"}, {"item": "b"}]},
            },
        )
        self.pipeline(grid, ("BeamMqttOutput", mqtt), name="send.hpl")
        for name in ["main.hpl", "send.hpl", "main.hpl", "main.hpl"]:
            self.penstock("run", name)
        self.assertEqual(self.lines(), ["a", "b"])

    def test_batched_copies_hold_the_buffer_size_and_count_their_flushes(self):
        name = topic()
        produce(name, [str(number) for number in range(25)])
        engine = {"streamingHopTransformsBufferSize": "10"}
        self.run_configuration("BeamDirectPipelineEngine", engine)
        self.pipeline(consume(name), ("Dummy", {"copies": "BATCH"}), FILES)
        run = self.start("run", "main.hpl", "-r", "chosen", "--metrics", "metrics.json")
        self.until(lambda: len(self.lines()), 25)
        run.terminate()
        run.wait()
        sizes = [len(path.read_text().splitlines()) for path in sorted(self.home.glob("out/w*"))]
        self.assertEqual(sizes, [10, 10, 5])
        self.assertIn('"flushes": 3', (self.home / "metrics.json").read_text())

    def test_a_workflow_runs_a_stream(self):
        name = topic()
        produce(name, ["a", "b"])
        self.pipeline(consume(name), FILES)
        actions = [
            {"name": "start", "type": "SPECIAL"},
            {"name": "follow", "type": "PIPELINE", "filename": "${PROJECT_HOME}/main.hpl"},
        ]
        hop = {"from": "start", "to": "follow", "enabled": "Y", "unconditional": "Y"}
        workflow = {"workflow": {"actions": {"action": actions}, "hops": {"hop": hop}}}
        self.write("main.hwf", xml(workflow))
        self.start("run", "main.hwf")
        self.until(self.lines, ["a", "b"])

    def test_check_says_what_a_cluster_cannot_stream(self):
        mqtt = "BeamMqttInput", {"server_uri": "tcp://127.0.0.1:1", "topic": "any"}
        for engine, source, cause in [
            ("BeamSparkPipelineEngine", consume("any"), "Spark's portable runner cannot stream"),
            ("BeamFlinkPipelineEngine", mqtt, "only Kafka or Generate Rows"),
        ]:
            self.run_configuration(engine, {})
            self.pipeline(source, FILES)
            done = self.penstock("check", "main.hpl", "-r", "chosen", status=2)
            self.assertIn(cause, done.stdout + done.stderr)
