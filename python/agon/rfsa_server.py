# SPDX-License-Identifier: GPL-3.0-or-later
"""An NI-RFSA analyser behind NI's gRPC Device Server."""

import re
from typing import Any

import grpc
import nirfsa
import numpy as np
from google.protobuf import descriptor_pb2, descriptor_pool, message_factory
from nirfsa import nirfsa_pb2
from numpy.typing import NDArray

from .rfsa_analyser import FETCH_TIMEOUT_S, Analyser, AnalyserError

_DEFAULT_PORT = 31763
_CHANNEL_OPTIONS = {
    "grpc.max_receive_message_length": 64 << 20,
    "grpc.min_reconnect_backoff_ms": 1500,  # also how long a connection may take
    "grpc.use_local_subchannel_pool": 1,  # so that a new channel does not inherit a back-off
    "grpc.enable_http_proxy": 0,
}
_CALL_TIMEOUT_S = 10.0
_OPENING_TIMEOUT_S = 120.0  # it may load an FPGA image

# A sample is a message of two floats. Protobuf leaves out a float that is zero.
_SAMPLE = np.dtype([("key", "u1"), ("first", "<f4"), ("second_key", "u1"), ("second", "<f4")])
_REAL_KEY = 0x0D


class _Deadlines(grpc.UnaryUnaryClientInterceptor):
    """`nirfsa` sets none, and would wait for ever on a server that has hung."""

    def intercept_unary_unary(self, continuation: Any, details: Any, request: Any) -> Any:
        is_opening = details.method.endswith("/InitWithOptions")
        timeout_s = _OPENING_TIMEOUT_S if is_opening else _CALL_TIMEOUT_S
        return continuation(details._replace(timeout=timeout_s), request)


def _reply_with_unparsed_samples() -> Any:
    """NI's reply to a fetch, with each sample as bytes, for numpy to decode in bulk."""
    file = descriptor_pb2.FileDescriptorProto(name="agon_rfsa.proto", syntax="proto3")
    reply = file.message_type.add()
    nirfsa_pb2.FetchIQSingleRecordComplexF32Response.DESCRIPTOR.CopyToProto(reply)
    for field in reply.field:
        if field.type == field.TYPE_MESSAGE:
            field.type = field.TYPE_BYTES
            field.ClearField("type_name")
    pool = descriptor_pool.DescriptorPool()
    pool.Add(file)
    return message_factory.GetMessageClass(pool.FindMessageTypeByName(reply.name))


class RemoteAnalyser(Analyser):
    """Fetches by itself, since `nirfsa` makes several Python objects of each sample."""

    def __init__(self, resource: str, port: str, options: str, server: str, session: str) -> None:
        target = server if re.search(r":\d+$", server) else f"{server}:{_DEFAULT_PORT}"
        self._channel = grpc.insecure_channel(target, list(_CHANNEL_OPTIONS.items()))
        self._session_name = session
        self._fetch = self._channel.unary_unary(
            f"/{nirfsa.GRPC_SERVICE_INTERFACE_NAME}/FetchIQSingleRecordComplexF32",
            nirfsa_pb2.FetchIQSingleRecordComplexF32Request.SerializeToString,
            _reply_with_unparsed_samples().FromString,
        )
        channel = grpc.intercept_channel(self._channel, _Deadlines())
        try:
            super().__init__(resource, port, options, nirfsa.GrpcSessionOptions(channel, session))
        except AnalyserError:
            self._channel.close()
            raise

    def fetch(self, out: NDArray[np.complex64]) -> tuple[int, int]:
        request = nirfsa_pb2.FetchIQSingleRecordComplexF32Request(
            vi={"name": self._session_name}, number_of_samples=len(out), timeout=FETCH_TIMEOUT_S
        )
        try:
            reply = self._fetch(request, timeout=_CALL_TIMEOUT_S)
        except grpc.RpcError as error:
            code = dict(error.trailing_metadata() or ()).get("ni-error")
            description = error.details() or error.code().name
            raise AnalyserError(description, int(code) if code else None) from error
        if reply.status < 0:
            raise AnalyserError("the fetch failed", reply.status)
        count = nirfsa_pb2.WaveformInfo.FromString(reply.wfm_info).actual_samples
        # Short messages are padded with zeros.
        samples = np.array(reply.data[:count], f"S{_SAMPLE.itemsize}").view(_SAMPLE)
        has_real = samples["key"] == _REAL_KEY
        out = out[: len(samples)]
        out.real = np.where(has_real, samples["first"], 0)
        out.imag = np.where(has_real, samples["second"], samples["first"])
        return len(out), reply.status

    def close(self) -> None:
        super().close()
        self._channel.close()
