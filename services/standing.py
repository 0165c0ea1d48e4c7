"""The Kafka and the Redis of `make services`, on the ports that Hustings uses by default."""

from services.kafka import Kafka
from services.redis import Redis
from services.server import HOME

KAFKA = Kafka(HOME / "kafka", 9092)
REDIS = Redis(HOME / "redis", 6379)
