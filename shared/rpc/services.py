"""Pairs each RPC in `proto/` with the method of the same name in `shared.api`, and each message with its dataclass.

Errors cross the wire as a standard status for any client, with their class's name for ours.
"""

import re
from collections.abc import AsyncIterator, Callable, Mapping
from dataclasses import MISSING, Field, dataclass, fields, is_dataclass
from datetime import date
from functools import cache
from operator import attrgetter
from types import SimpleNamespace, UnionType
from typing import Any, get_args, get_origin, get_type_hints

import grpc
from google.protobuf.descriptor import Descriptor, ServiceDescriptor
from google.protobuf.message import DecodeError
from google.protobuf.message_factory import GetMessageClass

from eragraph.proto import federator_pb2, partition_pb2
from eragraph.shared import errors
from eragraph.shared.api.federator import FederatorApi
from eragraph.shared.api.partition import PartitionApi
from eragraph.shared.api.queries import Query
from eragraph.shared.errors import UsageError

Convert = Callable[[Any], Any]


def wire_fields(kind: type) -> list[Field[Any]]:
    """A query's operation and command follow from the rest, and are sent only in the `oneof` around it."""
    return [field for field in fields(kind) if not (issubclass(kind, Query) and field.name in ("operation", "command"))]


@cache
def _encoder(kind: type) -> Callable[[Any], dict[str, Any]]:
    """From a dataclass to the keyword arguments of its message, in which None means absent."""
    hints = get_type_hints(kind)
    converters = {field.name: _value_encoder(hints[field.name]) for field in wire_fields(kind)}
    plain = [name for name, convert in converters.items() if convert is None and get_origin(hints[name]) is not tuple]
    others = [(name, convert) for name, convert in converters.items() if name not in plain]

    def encode(value: Any) -> dict[str, Any]:
        arguments = {name: getattr(value, name) for name in plain}
        for name, convert in others:
            # Protobuf would build a container even for an empty list or map.
            if item := getattr(value, name):
                arguments[name] = convert(item) if convert else item
        return arguments

    return encode


@cache
def _decoder(kind: type, descriptor: Descriptor) -> Convert:
    """From a message to its dataclass. An absent field takes the dataclass's default; a bad date is a ValueError."""
    hints = get_type_hints(kind)
    readers = {field.name: _field_reader(field, hints[field.name], descriptor) for field in wire_fields(kind)}
    if any(field.kw_only for field in fields(kind)):
        return lambda message: kind(**{name: read(message) for name, read in readers.items()})
    # Hits come by the thousand, and are made faster by position.
    return lambda message: kind(*[read(message) for read in readers.values()])


def _encode_query(query: Query) -> dict[str, Any]:
    kind: type = type(query)
    return {query.operation: _encoder(kind)(query), "command": query.command}


def _decode_query(message: Any) -> Query | None:
    for kind in get_args(Query):
        if message.HasField(kind.operation):
            chosen = getattr(message, kind.operation)
            query: Query = _decoder(kind, chosen.DESCRIPTOR)(chosen)
            return query
    return None


def _value_encoder(hint: Any) -> Convert | None:
    """None where protobuf takes the value as it is."""
    if hint == Query | None:
        return _encode_query
    if get_origin(hint) is UnionType:
        return _value_encoder(get_args(hint)[0])
    if get_origin(hint) is tuple:
        convert = _value_encoder(get_args(hint)[0])
        return None if convert is None else lambda items: [convert(item) for item in items]
    if get_origin(hint) is Mapping:
        return dict
    if hint is date:
        return date.isoformat
    return _encoder(hint) if isinstance(hint, type) and is_dataclass(hint) else None


def _value_decoder(hint: Any, message_type: Any) -> Convert | None:
    if hint == Query | None:
        return _decode_query
    if get_origin(hint) is UnionType:
        return _value_decoder(get_args(hint)[0], message_type)
    if get_origin(hint) is tuple:
        convert = _value_decoder(get_args(hint)[0], message_type)
        # A slice is made at once, and iterating ends in an exception, which costs more than a short list does.
        return lambda items: tuple(items[:] if convert is None else map(convert, items[:])) if items else ()
    if get_origin(hint) is Mapping:
        # Protobuf's maps have no order of their own.
        return lambda entries: dict(sorted(entries.items())) if entries else {}
    if hint is date:
        return date.fromisoformat
    return _decoder(hint, message_type) if isinstance(hint, type) and is_dataclass(hint) else None


def _field_reader(field: Field[Any], hint: Any, descriptor: Descriptor) -> Convert:
    name, wire = field.name, descriptor.fields_by_name[field.name]
    convert = _value_decoder(hint, wire.message_type)
    default = None if field.default is MISSING and get_origin(hint) is UnionType else field.default

    get = attrgetter(name)
    read: Convert = get if convert is None else lambda message: convert(get(message))
    if default is not MISSING and wire.has_presence:
        return lambda message: read(message) if message.HasField(name) else default
    if default is not MISSING and hint is date:
        return lambda message: read(message) if getattr(message, name) else default
    return read


class Codec:
    """One dataclass, to and from the bytes of its message."""

    def __init__(self, kind: type, descriptor: Descriptor) -> None:
        self.kind, self.descriptor = kind, descriptor
        self._message = GetMessageClass(descriptor)
        self._encode, self._decode = _encoder(kind), _decoder(kind, descriptor)

    def write(self, value: object) -> bytes:
        try:
            return self._message(**self._encode(value)).SerializeToString()
        except ValueError as error:
            raise UsageError(
                f"This {self.kind.__name__} holds a number beyond 64 bits, or text that is not valid Unicode."
            ) from error

    def read(self, data: bytes) -> Any:
        try:
            return self._decode(self._message.FromString(data))
        except (DecodeError, ValueError) as error:
            raise UsageError(f"This is not a valid {self.kind.__name__}: {error}") from error


@dataclass(frozen=True, slots=True)
class Method:
    name: str
    """In Python."""
    path: str
    request: Codec
    reply: Codec
    gathers: bool
    """It returns a list, whose items are streamed."""
    iterates: bool
    """It returns an asynchronous iterator."""

    @property
    def rpc(self) -> str:
        return self.path.rpartition("/")[2]


@dataclass(frozen=True)
class Service:
    api: type
    descriptor: ServiceDescriptor

    @property
    def methods(self) -> dict[str, Method]:
        return _methods(self)

    def implement(self, make: Callable[[Method], Callable[[Any], Any]]) -> Any:
        """An object with the service's interface, each of whose methods is `make(method)`."""
        return SimpleNamespace(**{name: make(method) for name, method in self.methods.items()})


PARTITION = Service(PartitionApi, partition_pb2.DESCRIPTOR.services_by_name["PartitionService"])
FEDERATOR = Service(FederatorApi, federator_pb2.DESCRIPTOR.services_by_name["FederatorService"])
BATCH_RPC = PARTITION.descriptor.methods_by_name["Batch"]
"""It carries the others, and has no method of its own."""


@cache
def _methods(service: Service) -> dict[str, Method]:
    methods = {}
    for rpc in (rpc for rpc in service.descriptor.methods if rpc is not BATCH_RPC):
        name = re.sub(r"(?<=.)(?=[A-Z])", "_", rpc.name).lower()
        hints = get_type_hints(getattr(service.api, name))
        shape = get_origin(hints["return"])
        methods[name] = Method(
            name,
            f"/{service.descriptor.full_name}/{rpc.name}",
            Codec(hints["request"], rpc.input_type),
            Codec(get_args(hints["return"])[0] if shape else hints["return"], rpc.output_type),
            gathers=shape is list,
            iterates=shape is AsyncIterator,
        )
    return methods


Code = grpc.StatusCode

_ERROR_KEY, REQUEST_ID_KEY = "eragraph-error", "x-request-id"
# The text travels escaped in a header, and many clients drop headers above 8 kB.
_MAX_DETAIL_BYTES = 2_000

_CODES: dict[type, grpc.StatusCode] = {
    errors.UsageError: Code.INVALID_ARGUMENT,
    errors.InputError: Code.INVALID_ARGUMENT,
    errors.StoreError: Code.DATA_LOSS,
    errors.NotFoundError: Code.NOT_FOUND,
    errors.UnavailableError: Code.UNAVAILABLE,
    errors.OverloadedError: Code.RESOURCE_EXHAUSTED,
    errors.StaleGenerationError: Code.ABORTED,
    errors.ModelError: Code.FAILED_PRECONDITION,
    errors.BudgetError: Code.FAILED_PRECONDITION,
    errors.EragraphError: Code.INTERNAL,
}
_CLASSES = {kind.__name__: kind for kind in _CODES}


class ServerFaultError(errors.UnavailableError):
    """The server is there, and the call broke in a way that it did not foresee."""


def error_to(error: errors.EragraphError) -> tuple[str, str]:
    kind = next(kind for kind in type(error).__mro__ if kind in _CODES)
    return kind.__name__, str(error).encode("utf-8", "replace")[:_MAX_DETAIL_BYTES].decode("utf-8", "ignore")


def error_from(kind: str, details: str) -> errors.EragraphError:
    error: errors.EragraphError = _CLASSES.get(kind, errors.EragraphError)(details)
    return error


def to_status(error: errors.EragraphError) -> tuple[grpc.StatusCode, str, tuple[tuple[str, str]]]:
    kind, details = error_to(error)
    return _CODES[_CLASSES[kind]], details, ((_ERROR_KEY, kind),)


def from_status(failure: grpc.aio.AioRpcError, address: str, role: str, is_supervised: bool) -> errors.EragraphError:
    """`role` is what should be listening at `address`: "federator" or "partition"."""
    details = failure.details() or ""
    for key, value in tuple(failure.trailing_metadata() or ()):
        if key == _ERROR_KEY and value in _CLASSES:
            return error_from(value, details)
    match failure.code():
        case Code.UNAUTHENTICATED:
            problem = "needs the right token. Pass --token-file, or set ERAGRAPH_TOKEN."
        case Code.DEADLINE_EXCEEDED:
            problem = "did not reply in time."
        case Code.UNIMPLEMENTED:
            problem = f"is not a {role} server of this version. Give the address that `eragraph {role} serve` prints."
        case Code.RESOURCE_EXHAUSTED:
            problem = f"refused the call: {details[:200]}"
        case Code.UNAVAILABLE | Code.CANCELLED if is_supervised:
            problem = "has stopped. It is being started again."
        case Code.UNAVAILABLE | Code.CANCELLED:
            problem = _unreachable(details.lower(), role)
        case _:
            return ServerFaultError(f"The server at {address} failed: {details[:200]}. Its log may say more.")
    return errors.UnavailableError(f"The server at {address} {problem}")


def _unreachable(details: str, role: str) -> str:
    if "resolv" in details or "dns" in details or "address lookup" in details:
        return "cannot be reached: its name is unknown. Check the address."
    if "ssl" in details or "tls" in details or "peer name" in details or "verification" in details:
        return "cannot be reached: TLS failed. Check --tls-ca and --tls-cert, and the names in its certificate."
    if "refused" in details:
        return f"cannot be reached: nothing listens there. Start it with `eragraph {role} serve`, or check the address."
    return "does not respond. Check that it is running, that this is its gRPC port, and that both sides agree on TLS."
