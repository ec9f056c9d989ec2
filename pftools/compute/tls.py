"""Keep one broken TLS connection of a Dask process from breaking its others.

Python can leave a broken pipe in OpenSSL's queue of errors, which belongs to the thread. The next
read that has to wait then fails, on any connection (python/cpython issue 148594).
"""

import functools
from contextlib import suppress


@functools.cache
def isolate_tls_errors() -> None:
    import ssl

    from tornado.iostream import IOStream, SSLIOStream

    spare, close = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT), SSLIOStream.close_fd

    def close_and_forget(self: IOStream) -> None:
        with suppress(ssl.SSLError):
            spare.set_ciphers("none")  # Python empties the queue when it raises this error
        close(self)

    SSLIOStream.close_fd = close_and_forget  # type: ignore[method-assign]
