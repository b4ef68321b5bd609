"""Which certificates CSP trusts when it connects to another machine."""

import os
import ssl

_IGNORE_DATES = 0x200000  # OpenSSL's X509_V_FLAG_NO_CHECK_TIME, for which Python has no name


def trusting_the_system() -> ssl.SSLContext:
    """Trust the system's authorities. Python's own list can be empty, as on macOS."""
    if os.environ.get("SSL_CERT_FILE") or os.environ.get("SSL_CERT_DIR"):
        return ssl.create_default_context()
    import truststore

    return truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)


def trusting_only(certificate: str) -> ssl.SSLContext:
    """Trust this one, as PEM, under any name and at any age: a new one would lock everyone out."""
    context = ssl.create_default_context(cadata=certificate)
    context.check_hostname = False
    context.verify_flags |= _IGNORE_DATES
    return context
