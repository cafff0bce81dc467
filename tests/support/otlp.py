"""An OTLP collector on loopback, which decodes with the official protobuf types."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from dataclasses import dataclass

import grpc
from aiohttp import web
from aiohttp.test_utils import TestServer
from opentelemetry.proto.collector.trace.v1 import trace_service_pb2 as service
from opentelemetry.proto.collector.trace.v1 import trace_service_pb2_grpc as rpc

from tests.support.client import until


def plain(value):
    kind = value.WhichOneof("value")
    return (
        [*map(plain, value.array_value.values)] if kind == "array_value" else getattr(value, kind)
    )


@dataclass
class Seen:
    proto: object
    resource: dict

    def __getattr__(self, name):
        return getattr(self.proto, name)

    @property
    def attributes(self):
        return {pair.key: plain(pair.value) for pair in self.proto.attributes}


class Collector(rpc.TraceServiceServicer):
    def __init__(self):
        self.requests, self.headers = [], {}

    def Export(self, request, context):
        self.headers = dict(context.invocation_metadata())
        self.requests.append(request)
        return service.ExportTraceServiceResponse()

    async def post(self, request):
        self.headers = request.headers
        self.requests.append(service.ExportTraceServiceRequest.FromString(await request.read()))
        return web.Response()

    @property
    def spans(self):
        return [
            Seen(span, {pair.key: plain(pair.value) for pair in group.resource.attributes})
            for request in self.requests
            for group in request.resource_spans
            for scope in group.scope_spans
            for span in scope.spans
        ]

    async def wait_for(self, count):
        await until(lambda: len(self.spans) >= count)
        return self.spans


@asynccontextmanager
async def collecting(protocol="http/protobuf"):
    collector = Collector()
    app = web.Application()
    app.router.add_post("/v1/traces", collector.post)
    async with TestServer(app) as http:
        server, port = None, http.port
        if protocol == "grpc":
            server = grpc.server(ThreadPoolExecutor(1))
            rpc.add_TraceServiceServicer_to_server(collector, server)
            port = server.add_insecure_port("127.0.0.1:0")
            server.start()
        collector.variables = {
            "OTEL_EXPORTER_OTLP_ENDPOINT": f"http://127.0.0.1:{port}",
            "OTEL_EXPORTER_OTLP_PROTOCOL": protocol,
        }
        try:
            yield collector
        finally:
            if server:
                server.stop(0).wait()
