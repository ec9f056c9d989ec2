import asyncio
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from distributed.security import Security
from tornado.iostream import SSLIOStream, StreamClosedError

from pftools.compute.tls import isolate_tls_errors


def connected(security):
    """Both ends of a TLS connection."""
    near, far = socket.socketpair()
    server = security.get_listen_args("scheduler")["ssl_context"]
    client = security.get_connection_args("client")["ssl_context"]
    with ThreadPoolExecutor(1) as pool:
        accepted = pool.submit(server.wrap_socket, far, server_side=True)
        return client.wrap_socket(near), accepted.result()


def test_a_connection_outlives_its_neighbours_broken_pipe():
    async def receive():
        security = Security.temporary()
        (near, far), (orphan, gone) = connected(security), connected(security)
        sound, broken = SSLIOStream(near), SSLIOStream(orphan)
        await asyncio.gather(sound.wait_for_handshake(), broken.wait_for_handshake())
        gone.close()
        with pytest.raises(StreamClosedError):
            await broken.read_bytes(1)
        waiting = sound.read_bytes(2)
        with far, closing(sound):
            far.sendall(b"ok")
            return await waiting

    isolate_tls_errors()
    assert asyncio.run(receive()) == b"ok"
