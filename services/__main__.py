"""`python -m services start|stop`, which `make services` and `make services-stop` run."""

import argparse
import sys

from services.server import Server, ServiceError
from services.standing import KAFKA, REDIS


def start(server: Server) -> str:
    if server.pid is None and server.answers():
        return "answers already, and was not started from here"
    server.start()
    return "answers"


def stop(server: Server) -> str:
    if server.pid is None:
        return "was not started from here, and is left running" if server.answers() else "is down"
    server.stop()
    return "has stopped"


def main() -> None:
    actions = {"start": start, "stop": stop}
    parser = argparse.ArgumentParser(prog="python -m services")
    parser.add_argument("action", choices=actions)
    action = actions[parser.parse_args().action]
    try:
        for server in (REDIS, KAFKA):
            print(f"{type(server).__name__} at {server.address} {action(server)}.", file=sys.stderr)
    except (ServiceError, TimeoutError) as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
