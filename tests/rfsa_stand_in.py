# SPDX-License-Identifier: GPL-3.0-or-later
"""A stand-in for NI's gRPC Device Server, on loopback, built from the stubs in `nirfsa`."""

import time
from concurrent.futures import ThreadPoolExecutor

import grpc
import numpy as np
from nirfsa import nirfsa_pb2 as messages
from nirfsa import nirfsa_pb2_grpc

RESOURCE = "PXI1Slot2"
RATE, CENTER, LEVEL, IS_FINITE, FETCH_FROM, PORT = (
    1150007, 1150059, 1150004, 1150008, 1150045, 1150297,
)  # fmt: skip
OVERFLOW, TIMEOUT, OVERLOAD, CLIPPING = -1074118318, -1074118654, -1074118328, 1073365196
_REFUSED = -1074135024


class StandIn(nirfsa_pb2_grpc.NiRFSAServicer):
    """Serves `samples` once, then times out. `statuses` maps a position to what its fetch gets."""

    def __init__(self, samples, statuses=(), port=0):
        self.samples, self.statuses, self.position = samples, dict(statuses), 0
        self.attributes, self.sessions, self.is_acquiring = {}, set(), False
        self._server = grpc.server(ThreadPoolExecutor(2))
        nirfsa_pb2_grpc.add_NiRFSAServicer_to_server(self, self._server)
        self.port = self._server.add_insecure_port(f"127.0.0.1:{port}")
        self.address = f"127.0.0.1:{self.port}"
        self._server.start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._server.stop(0).wait()

    def _require(self, condition, context, description, code=_REFUSED):
        if not condition:
            context.set_trailing_metadata([("ni-error", str(code))])
            context.abort(grpc.StatusCode.UNKNOWN, description)

    def InitWithOptions(self, request, context):
        self._require(request.resource_name == RESOURCE, context, "Device not found.\n\nCheck it.")
        self._require(self.sessions <= {request.session_name}, context, "Device is in use.")
        self.options = request.option_string
        self.sessions.add(request.session_name)
        return messages.InitWithOptionsResponse(
            vi={"name": request.session_name}, new_session_initialized=True
        )

    def Close(self, request, context):
        self.sessions.discard(request.vi.name)
        self.is_acquiring = False
        return messages.CloseResponse()

    def _set(self, request, value, context):
        self._require(not self.is_acquiring, context, "Abort before changing a setting.")
        self.attributes[request.attribute_id] = value

    def SetAttributeViInt32(self, request, context):
        self._set(request, request.value_raw, context)
        return messages.SetAttributeViInt32Response()

    def SetAttributeViInt64(self, request, context):
        self._set(request, request.value_raw, context)
        return messages.SetAttributeViInt64Response()

    def SetAttributeViString(self, request, context):
        self._set(request, request.value_raw, context)
        return messages.SetAttributeViStringResponse()

    def SetAttributeViBoolean(self, request, context):
        self._set(request, request.value, context)
        return messages.SetAttributeViBooleanResponse()

    def SetAttributeViReal64(self, request, context):
        self._require(request.value_raw <= 6e9, context, "Value is out of range.")
        step = 1000 if request.attribute_id in (RATE, CENTER) else 1
        self._set(request, round(request.value_raw / step) * step, context)
        return messages.SetAttributeViReal64Response()

    def GetAttributeViReal64(self, request, context):
        return messages.GetAttributeViReal64Response(value=self.attributes[request.attribute_id])

    def Commit(self, request, context):
        return messages.CommitResponse()

    def Initiate(self, request, context):
        self._require(not self.is_acquiring, context, "Already running.")
        is_continuous = self.attributes.get(IS_FINITE) is False
        self._require(is_continuous and self.attributes.get(FETCH_FROM) == 704, context, "Finite.")
        self.is_acquiring, self.has_failed = True, False
        return messages.InitiateResponse()

    def Abort(self, request, context):
        self._require(request.vi.name in self.sessions, context, "No such session.")
        self.is_acquiring = False
        return messages.AbortResponse()

    def ErrorMessage(self, request, context):
        return messages.ErrorMessageResponse(error_message="A warning.")

    def FetchIQSingleRecordComplexF32(self, request, context):
        self._require(request.vi.name in self.sessions, context, "No such session.")
        self._require(self.is_acquiring and not self.has_failed, context, "Not acquiring.")
        status = self.statuses.pop(self.position, 0)
        if self.position == len(self.samples):
            time.sleep(request.timeout)
            status = status or TIMEOUT
        self.has_failed = status < 0
        self._require(not self.has_failed, context, "The fetch failed.", status)

        end = min(self.position + request.number_of_samples, len(self.samples), *self.statuses)
        count = end - self.position
        data = np.pad(self.samples[self.position : end], (0, request.number_of_samples - count))
        self.position = end
        reply = messages.FetchIQSingleRecordComplexF32Response(
            status=status, wfm_info={"actual_samples": count}
        )
        for sample in data.tolist():
            reply.data.add(real=sample.real, imaginary=sample.imag)
        return reply
