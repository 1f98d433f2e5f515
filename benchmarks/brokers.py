"""Apache Kafka's own brokers, on loopback. They need Java 17, openssl and the jars that `FETCH` fetches."""

import base64
import contextlib
import shutil
import subprocess
import tempfile
import uuid
from pathlib import Path

from confluent_kafka import KafkaException
from confluent_kafka.admin import AdminClient

from harness import Program, free_port, wait_for

JARS = Path(__file__).parents[1] / "build/kafka"
FETCH = "mvn --quiet -f benchmarks/kafka/pom.xml"

_JAVA = [
    *("java", "-cp", f"{JARS}/*", "-Xmx512m"),
    # These two shorten the start.
    *("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"),
    "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn",
]
_SETTINGS = """
listener.security.protocol.map=OPEN:PLAINTEXT,SECURE:SASL_SSL,CONTROLLER:PLAINTEXT
inter.broker.listener.name=OPEN
controller.listener.names=CONTROLLER

sasl.enabled.mechanisms=SCRAM-SHA-512
listener.name.secure.scram-sha-512.sasl.jaas.config=org.apache.kafka.common.security.scram.ScramLoginModule required;
ssl.keystore.type=PEM
authorizer.class.name=org.apache.kafka.metadata.authorizer.StandardAuthorizer
super.users=User:ANONYMOUS

offsets.topic.num.partitions=1
offsets.topic.replication.factor=1
transaction.state.log.num.partitions=1
transaction.state.log.replication.factor=1
transaction.state.log.min.isr=1

# Messages with old timestamps stay, unless their topic says otherwise. Cleaning happens at once.
log.retention.ms=-1
log.initial.task.delay.ms=0
log.retention.check.interval.ms=500
log.cleaner.backoff.ms=500
log.cleaner.dedupe.buffer.size=2000000
"""  # noqa: E501


def lack() -> str:
    """What is missing to start a broker, or "" if nothing is."""
    if not (shutil.which("java") and shutil.which("openssl")):
        return "Kafka's broker needs java and openssl"
    if not any(JARS.glob("kafka_*.jar")):
        return f"Kafka's broker is not in {JARS}. Run `{FETCH}`"
    return ""


class Broker:
    """One process. It keeps its ports and its data from one start to the next."""

    def __init__(self, number: int, folder: Path) -> None:
        self.number, self.data = number, folder / f"data-{number}"
        self.address, self.secure_address = f"127.0.0.1:{free_port()}", f"127.0.0.1:{free_port()}"
        self.settings_file = folder / f"{number}.properties"
        self._stack = contextlib.ExitStack()

    def start(self) -> None:
        self.program = self._stack.enter_context(Program([*_JAVA, "kafka.Kafka", self.settings_file]))

    def kill(self) -> None:
        self._stack.close()

    def wait_until_it_serves(self) -> None:
        client = admin_client(self.address)

        def is_serving() -> bool:
            if self.program.process.poll() is not None:
                raise ChildProcessError(self.program.log)
            try:
                return self.number in client.list_topics(timeout=1).brokers
            except KafkaException:
                return False

        wait_for(is_serving)


def admin_client(address: str) -> AdminClient:
    return AdminClient({"bootstrap.servers": address, "log_level": 0, "reconnect.backoff.max.ms": 200})


class KafkaCluster(contextlib.ExitStack):
    """Brokers numbered from 0. The first is also the controller.

    At `address`, anyone may do anything. `secure_address` takes TLS and SCRAM-SHA-512, and obeys ACLs.
    """

    def __init__(self, brokers: int = 1) -> None:
        super().__init__()
        if lack():
            raise FileNotFoundError(lack())
        with contextlib.ExitStack() as stack:
            self._folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
            self._controller = f"127.0.0.1:{free_port()}"
            self._id = base64.b32encode(uuid.uuid4().bytes).decode()[:21] + "A"
            self.certificate = self._make_certificate()
            self.brokers = [Broker(number, self._folder) for number in range(brokers)]
            for broker in self.brokers:
                self._prepare(broker)
                broker.start()
                stack.callback(broker.kill)
            for broker in self.brokers:
                broker.wait_until_it_serves()
            self.address, self.secure_address = self.brokers[0].address, self.brokers[0].secure_address
            self.push(stack.pop_all())

    def restart(self, number: int = 0) -> None:
        """Kill a broker with SIGKILL, start it again, and wait until it serves."""
        broker = self.brokers[number]
        broker.kill()
        broker.start()
        broker.wait_until_it_serves()

    def _make_certificate(self) -> Path:
        key, certificate = self._folder / "key.pem", self._folder / "certificate.pem"
        request = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=broker"]
        files = ["-keyout", key, "-out", certificate]
        subprocess.run(
            [*request, "-addext", "subjectAltName=IP:127.0.0.1", *files], check=True, capture_output=True
        )
        (self._folder / "keystore.pem").write_text(key.read_text() + certificate.read_text())
        return certificate

    def _prepare(self, broker: Broker) -> None:
        """Write a broker's settings, and format its folder."""
        listeners = f"OPEN://{broker.address},SECURE://{broker.secure_address}"
        is_controller = broker.number == 0
        own = {
            "node.id": broker.number,
            "process.roles": "broker,controller" if is_controller else "broker",
            "controller.quorum.voters": f"0@{self._controller}",
            "listeners": f"{listeners},CONTROLLER://{self._controller}" if is_controller else listeners,
            "advertised.listeners": listeners,
            "log.dirs": broker.data,
            "ssl.keystore.location": self._folder / "keystore.pem",
        }
        if is_controller:
            own["num.partitions"] = 4
        broker.settings_file.write_text(_SETTINGS + "".join(f"{key}={own[key]}\n" for key in own))
        formatting = ["kafka.tools.StorageTool", "format", "-t", self._id, "-c", broker.settings_file]
        subprocess.run([*_JAVA, *formatting], check=True, stdout=subprocess.DEVNULL)
