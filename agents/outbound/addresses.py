"""Which addresses a model's requests may reach."""

from contextlib import suppress
from ipaddress import IPv4Address, IPv6Address, ip_network
from urllib.parse import urlsplit

Address = IPv4Address | IPv6Address

_NAT64 = ip_network("64:ff9b::/96")
# Python counts these as global: IETF protocol assignments, and the host agent of Azure's machines.
_INTERNAL = (ip_network("192.0.0.0/24"), ip_network("168.63.129.16/32"))


def is_public(address: Address) -> bool:
    if isinstance(address, IPv6Address):
        # These carry an IPv4 address, and it is the one that counts.
        translated = IPv4Address(int(address) % 2**32) if address in _NAT64 else None
        if inner := address.ipv4_mapped or address.sixtofour or translated:
            return is_public(inner)
        if address.is_site_local:
            return False
    special = address.is_multicast or address.is_reserved or any(address in net for net in _INTERNAL)
    return address.is_global and not special


def is_allowed(allow: list[str], host: str, port: int, address: Address) -> bool:
    """Each entry of `allow` is a host, a host and port, an address or a network."""
    return is_public(address) or any(_covers(entry, host, port, address) for entry in allow)


def _covers(entry: str, host: str, port: int, address: Address) -> bool:
    with suppress(ValueError):
        return address in ip_network(entry, strict=False)
    named = urlsplit(f"//{entry}")
    return named.hostname in (host.removesuffix("."), str(address)) and named.port in (None, port)
