"""Lets code that blocks use aiokafka."""

import asyncio
import logging
from collections.abc import Coroutine
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import aiokafka
from kafka.errors import KafkaError, KafkaTimeoutError

from hustings.store import T

logging.getLogger("aiokafka").addHandler(logging.NullHandler())


class LoopThread:
    """An event loop on a thread of its own, since the caller may have a loop too."""

    def __init__(self) -> None:
        self._runner, self._thread = asyncio.Runner(), ThreadPoolExecutor(1, "aiokafka")

    def run(self, work: Coroutine[Any, Any, T], topic: str, patience_s: float | None = None) -> T:
        """Raises kafka-python's errors, as the other clients do."""
        try:
            return self._thread.submit(
                self._runner.run, asyncio.wait_for(work, patience_s)
            ).result()
        except TimeoutError:
            raise KafkaTimeoutError(f"{topic} stopped answering") from None
        except aiokafka.errors.KafkaError as error:
            raise KafkaError(f"{topic}: {error}") from None

    def close(self) -> None:
        self._thread.submit(self._runner.close)
        self._thread.shutdown()
