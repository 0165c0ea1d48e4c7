"""Real Kafka and Redis on loopback, without Docker, for development, tests and benchmarks."""

from services.kafka import Kafka
from services.redis import Redis, RedisCluster
from services.server import HOME, ServiceError, Unavailable, free_port, wait_until

__all__ = [
    "HOME",
    "Kafka",
    "Redis",
    "RedisCluster",
    "ServiceError",
    "Unavailable",
    "free_port",
    "wait_until",
]
