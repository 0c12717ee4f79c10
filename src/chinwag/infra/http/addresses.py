"""Which IP addresses belong to the public internet.

The ranges are IANA's special-purpose ones. `is_global` passes multicast and NAT64, and varies with Python's version.
"""

from ipaddress import IPv4Address, IPv6Address, ip_network

Address = IPv4Address | IPv6Address

_SPECIAL = tuple(
    ip_network(network)
    for network in (
        *("10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16", "100.64.0.0/10"),  # Private and carrier networks.
        *("0.0.0.0/8", "127.0.0.0/8", "169.254.0.0/16"),  # This host and this link.
        "168.63.129.16/32",  # Azure's host agent, which sits among public addresses.
        *("192.0.0.0/24", "198.18.0.0/15", "2001::/23"),  # Protocol assignments (Teredo too) and benchmarks.
        *("192.0.2.0/24", "198.51.100.0/24", "203.0.113.0/24", "2001:db8::/32", "3fff::/20"),  # Documentation.
        *("192.88.99.0/24", "2002::/16"),  # 6to4.
        "224.0.0.0/3",  # Multicast, reserved and broadcast.
    )
)
_GLOBAL_UNICAST = ip_network("2000::/3")
_NAT64 = ip_network("64:ff9b::/96")
_ISATAP = (b"\x00\x00\x5e\xfe", b"\x02\x00\x5e\xfe")


def is_public(address: Address) -> bool:
    """Return whether the address belongs to the public internet."""
    if isinstance(address, IPv6Address):
        # A host without IPv4 gets NAT64 answers for most sites, so those are judged by what they lead to.
        if address.ipv4_mapped or address in _NAT64:
            return is_public(IPv4Address(address.packed[12:]))
        if address.scope_id or address not in _GLOBAL_UNICAST or address.packed[8:12] in _ISATAP:
            return False
    return not any(address in network for network in _SPECIAL)
