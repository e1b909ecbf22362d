"""Tasks as plain Dask futures.

Shared arguments are the results of tasks, not scattered data, so the scheduler can make them
again when the only worker that held them dies.
"""

import pickle
import uuid
import warnings
import weakref
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import CancelledError
from typing import Any

from featrank._errors import InputError
from featrank._parallel.payloads import Broadcast, Payload
from featrank._text import inert

_CONNECT_S = 10


class Cluster:
    """A connection to a scheduler, and the tables that have been sent over it."""

    def __init__(self, given: Any) -> None:
        """`given` is a Dask client, which stays open, or an address or a cluster to connect to."""
        try:
            from distributed import Client
        except ImportError:
            raise InputError("A cluster needs Dask: pip install 'dask[distributed]'.") from None

        if isinstance(given, Client):
            if given.status != "running" or given.asynchronous:
                state = "asynchronous" if given.status == "running" else given.status
                raise InputError(f"The Dask client is {state}. Pass an open, synchronous one.")
            self._client = given
        else:
            self._client = _connected(getattr(given, "scheduler_address", given))
            weakref.finalize(self, self._client.close)
        self._address = self._client.scheduler.address
        # For each broadcast, its own future and those of the broadcasts that it holds, by name.
        self._sent: weakref.WeakKeyDictionary[Broadcast, dict[str, Any]]
        self._sent = weakref.WeakKeyDictionary()
        self.slots = sum(self._client.nthreads().values())
        if not self.slots:
            warnings.warn(f"Waiting for workers to join {self._address}.", stacklevel=2)

    def completed(
        self, task: Callable[..., Any], items: Sequence[Any], shared: tuple[Any, ...]
    ) -> Generator[tuple[int, Any], None, None]:
        """Each item's position and `task(*shared, item)`, as soon as a worker has it."""
        from cloudpickle import dumps
        from distributed import KilledWorker, as_completed
        from distributed.client import ClosedClientError

        name = _new_name(task.__name__.strip("_"))
        try:
            payloads = list(self._send((task, shared), "arguments").values())
            keys = [(name, position) for position in range(len(items))]
            # As bytes, since Dask would look for tasks in tuples and turn lists into tuples.
            packed = [dumps(item) for item in items]
            waiting = as_completed(
                self._client.map(_run, packed, key=keys, pure=False, payloads=payloads),
                loop=self._client.loop,
                with_results=True,
            )
            try:
                for future, outcome in waiting:
                    if future.cancelled():
                        raise CancelledError
                    yield future.key[1], pickle.loads(outcome)
            finally:
                unfinished = list(waiting.futures)
                waiting.clear()
                if unfinished and self._client.status == "running":
                    self._client.cancel(unfinished)
        except KilledWorker as error:
            raise InputError(
                "One task ended several Dask workers in a row, most likely by using up their "
                "memory. Give the workers more, or set a lower memory_limit (--memory-limit)."
            ) from error
        except (CancelledError, ClosedClientError) as error:
            raise InputError(
                f"The Dask scheduler at {self._address} went away or cancelled the work."
            ) from error

    def _send(self, content: object, label: str) -> dict[str, Any]:
        """The futures of the payloads that make up `content`, by name. Its own is the first."""
        held: dict[str, Any] = {}

        def refer(broadcast: Broadcast) -> str:
            if broadcast not in self._sent:
                self._sent[broadcast] = self._send(broadcast, type(broadcast).__name__.strip("_"))
            held.update(self._sent[broadcast])
            return next(iter(self._sent[broadcast]))

        payload = Payload.pack(_new_name(label), content, refer)
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            own = self._client.submit(_hold, payload, key=(payload.name, 0), pure=False)
        return {payload.name: own, **held}


def _connected(address: object) -> Any:
    from dask import config
    from dask.utils import parse_timedelta
    from distributed import Client

    if not isinstance(address, str) or not address.strip():
        raise InputError(
            "client must be a Dask Client or a scheduler's address, such as "
            f"'tcp://127.0.0.1:8786', not {address!r}."
        )
    patience = min(_CONNECT_S, parse_timedelta(config.get("distributed.comm.timeouts.connect")))
    try:
        return Client(address.strip(), timeout=patience, set_as_default=False)
    except (OSError, ValueError, RuntimeError) as error:
        raise InputError(
            f"Cannot reach a Dask scheduler at {address!r}: {inert(error)}. Check the address, "
            "which looks like tcp://HOST:8786, and that the scheduler is running."
        ) from error


def _new_name(label: str) -> str:
    return f"featrank-{label.lower()}-{uuid.uuid4().hex}"


def _hold(payload: Payload) -> Payload:
    return payload


def _run(item: bytes, payloads: Sequence[Payload]) -> bytes:
    from cloudpickle import dumps

    task, shared = payloads[0].unpack({payload.name: payload for payload in payloads})
    return dumps(task(*shared, pickle.loads(item)))
